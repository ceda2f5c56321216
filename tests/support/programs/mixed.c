/* A little of everything that C programs do. Its output is compared with a native run's. */
#include <math.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct node { struct node *left, *right; int key; char tag[6]; };
struct flags { unsigned low : 3; signed middle : 7; unsigned high : 13; };
struct pair { double x, y; };
struct big { long cells[5]; };
union pun { float real; uint32_t bits; };
static const char *const names[] = {"zero", "one", "two"};
static short grid[3][4] = {{1, 2}, {3}, {4, 5, 6, -7}};
static uint64_t state = 88172645463325252u;
static atomic_int hits;

static unsigned next(void) { state ^= state << 13; state ^= state >> 7; state ^= state << 17; return state >> 20; }
static struct node *insert(struct node *at, int key) {
  if (!at) { at = calloc(1, sizeof *at); at->key = key; strcpy(at->tag, names[key % 3]); }
  else if (key < at->key) at->left = insert(at->left, key);
  else at->right = insert(at->right, key);
  return at;
}
static int drain(struct node *at) {
  if (!at) return 0;
  int sum = drain(at->left) * 3 % 1009 + at->key + strlen(at->tag) + drain(at->right);
  free(at);
  return sum;
}
static struct pair turn(struct pair p) { return (struct pair){-p.y, p.x * 1.5}; }
static long spoil(struct big copy) { copy.cells[1] = 9; return copy.cells[1] + copy.cells[4]; }
static int twice(int n) { return 2 * n; }
static int square(int n) { return n * n; }

int main(int argc, char **argv) {
  struct node *root = 0;
  for (int i = 0; i < 60; i++) root = insert(root, next() % 500);
  printf("%d %d %s\n", drain(root), argc, argv[argc - 1][0] ? "named" : "nameless");

  struct flags f; f.low = 13; f.middle = -20; f.high = next();
  union pun u = {.real = 0.1f * argc};
  struct pair p = turn(turn((struct pair){argc + 0.25, 3}));
  struct big b = {{1, 2, 3, 4, argc}};
  printf("%u %d %#x %08X %.3f %g %ld %ld\n", f.low, f.middle, f.high, u.bits, p.x, p.y, spoil(b), b.cells[1]);

  int (*const steps[])(int) = {twice, square, abs};
  int n = -3 - argc, length = argc + 4, squares[length];
  for (int i = 0; i < length; i++) squares[i] = n = steps[i % 3](n) % 1000 - grid[i % 3][i % 4];
  int *grown = malloc(8); memcpy(grown, squares, 8); grown = realloc(grown, 400);
  memset(grown + 2, 0xFF, 8); memmove(grown + 1, grown, 12);
  printf("%5d|%-5d|%+d|%hhd|%lu\n", grown[0], grown[2], grown[3], (char)300, (unsigned long)(grown + 7 - grown));
  free(grown);

  int low; __int128 wide = (__int128)state * (next() | 1);
  int overflows = __builtin_mul_overflow((int)next(), 99999, &low);
  printf("%d %d %llx %d %d %d\n", overflows, low, (unsigned long long)(wide >> 70), __builtin_popcount(next()),
         __builtin_clz(next() | 1), -7 / (argc + 1) + -7 % (argc + 2));
  float third = 1.0f / (argc + 2);
  printf("%.9f %.12f %.10f %e %d\n", third, sqrt(third) + exp(argc), pow(1.5, third) * p.x + p.y, floor(-p.x), (int)(p.x * 9));

  int expected = 0;
  atomic_compare_exchange_strong(&hits, &expected, 5); atomic_fetch_add(&hits, argc);
  char text[20]; snprintf(text, 8, "%s-%d", names[argc % 3], 123456);
  switch (next() % 4) { case 0: puts("a"); case 1: putchar('b'); break; default: fputs("c", stdout); }
  printf(" %s %d\n", text, hits);
  return 3;
}
