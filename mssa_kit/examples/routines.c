// Everyday C, for counting things on. routines.ll is this file through clang 22 at -O1.
#include <stdlib.h>
#include <string.h>

struct node { int key, value; struct node *left, *right; };
struct table { unsigned size, used; char **keys; int *values; };
struct buffer { unsigned char *bytes; size_t length, room; };
struct graph { int count; int *first, *target, *weight; };
struct body { double x, y, vx, vy, mass; };
struct machine { int stack[64], slots[16], top, at; const unsigned char *code; long steps; };

long comparisons, swaps, probes, allocations;
int line, column, depth, errors;
void report(const char *message, int where);

void swap(int *a, int *b) { int t = *a; *a = *b; *b = t; swaps++; }

int search(const int *a, int n, int key) {
    int low = 0, high = n;
    while (low < high) {
        int middle = (low + high) / 2;
        comparisons++;
        if (a[middle] < key) low = middle + 1; else high = middle;
    }
    return low;
}

void insertion_sort(int *a, int n) {
    for (int i = 1; i < n; i++)
        for (int j = i; j > 0 && (comparisons++, a[j] < a[j - 1]); j--) swap(&a[j], &a[j - 1]);
}

void multiply(int n, double *c, const double *a, const double *b) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            c[i * n + j] = 0;
            for (int k = 0; k < n; k++) c[i * n + j] += a[i * n + k] * b[k * n + j];
        }
}

void tree_put(struct node **at, int key, int value) {
    while (*at && (*at)->key != key) at = key < (*at)->key ? &(*at)->left : &(*at)->right;
    if (!*at) { *at = calloc(1, sizeof **at); allocations++; (*at)->key = key; }
    (*at)->value = value;
}

void append(struct buffer *b, unsigned char byte) {
    if (b->length == b->room) { b->room = 2 * b->room + 8; b->bytes = realloc(b->bytes, b->room); allocations++; }
    b->bytes[b->length++] = byte;
}

void table_put(struct table *t, char *key, int value) {
    if (2 * t->used >= t->size) {
        struct table bigger = {2 * t->size + 7, 0, 0, 0};
        bigger.keys = calloc(bigger.size, sizeof(char *));
        bigger.values = calloc(bigger.size, sizeof(int));
        for (unsigned i = 0; i < t->size; i++)
            if (t->keys[i]) table_put(&bigger, t->keys[i], t->values[i]);
        free(t->keys); free(t->values);
        *t = bigger;
    }
    unsigned at = 0;
    for (const char *c = key; *c; c++) at = 31 * at + *c;
    for (at %= t->size; t->keys[at] && strcmp(t->keys[at], key); at = (at + 1) % t->size) probes++;
    t->used += !t->keys[at];
    t->keys[at] = key; t->values[at] = value;
}

void unpack(struct buffer *out, const unsigned char *in, size_t n) {
    for (size_t i = 0; i + 1 < n; i += 2) {
        if (!in[i]) append(out, in[i + 1]);
        else if (in[i] > out->length) { errors++; report("too far back", i); }
        else for (int k = 0; k < in[i + 1]; k++) append(out, out->bytes[out->length - in[i]]);
    }
}

void shortest_paths(const struct graph *g, int start, int *distance, int *parent) {
    char *done = calloc(g->count, 1);
    for (int v = 0; v < g->count; v++) { distance[v] = 1 << 30; parent[v] = -1; }
    distance[start] = 0;
    for (;;) {
        int best = -1;
        for (int v = 0; v < g->count; v++)
            if (!done[v] && (best < 0 || (comparisons++, distance[v] < distance[best]))) best = v;
        if (best < 0) break;
        done[best] = 1;
        for (int e = g->first[best]; e < g->first[best + 1]; e++)
            if (distance[best] + g->weight[e] < distance[g->target[e]]) {
                distance[g->target[e]] = distance[best] + g->weight[e];
                parent[g->target[e]] = best;
            }
    }
    free(done);
}

void attract(struct body *bodies, int n, double dt) {
    for (struct body *a = bodies; a < bodies + n; a++)
        for (struct body *b = a + 1; b < bodies + n; b++) {
            double dx = b->x - a->x, dy = b->y - a->y, pull = dt / (dx * dx + dy * dy);
            a->vx += dx * b->mass * pull; a->vy += dy * b->mass * pull;
            b->vx -= dx * a->mass * pull; b->vy -= dy * a->mass * pull;
        }
    for (int i = 0; i < n; i++) { bodies[i].x += dt * bodies[i].vx; bodies[i].y += dt * bodies[i].vy; }
}

void scan(const char **text, struct buffer *word, struct table *names) {
    for (char c; (c = *(*text)++); column++) {
        if (c >= 'a' && c <= 'z') { append(word, c); continue; }
        if (word->length) { append(word, 0); table_put(names, strdup((char *)word->bytes), line); word->length = 0; }
        if (c == '\n') { line++; column = 0; }
        else if (c == '(') depth++;
        else if (c == ')' && --depth < 0) { errors++; depth = 0; report("unmatched", line); }
        else if (c == '#') while (**text && **text != '\n') ++*text;
    }
}

int execute(struct machine *m, struct buffer *out, struct node **heap) {
    for (;; m->steps++) {
        int *top = &m->stack[m->top];
        switch (m->code[m->at++]) {
        case 0: return *top;
        case 1: top[1] = m->code[m->at++]; m->top++; break;
        case 2: top[-1] += top[0]; m->top--; break;
        case 3: swap(top, top - 1); break;
        case 4: top[1] = m->slots[m->code[m->at++] & 15]; m->top++; break;
        case 5: m->slots[m->code[m->at++] & 15] = *top; m->top--; break;
        case 6: m->at = *top ? m->code[m->at] : m->at + 1; m->top--; break;
        case 7: append(out, *top); m->top--; break;
        case 8: tree_put(heap, top[-1], top[0]); m->top -= 2; break;
        case 9: insertion_sort(m->slots, 16); break;
        case 10: *top = search(m->slots, 16, *top); break;
        default: errors++; report("unknown instruction", m->at);
        }
    }
}
