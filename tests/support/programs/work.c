/* The interpreter's benchmark: a sieve, a matrix product, a sort and some recursion. */
static char composite[60000];
static double a[32][32], b[32][32], c[32][32];
static int keys[500];

static int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }

int main(void) {
  unsigned sum = 0, seed = 1;
  for (int i = 2; i < 60000; i++)
    if (!composite[i]) { sum++; for (int j = 2 * i; j < 60000; j += i) composite[j] = 1; }
  for (int i = 0; i < 32; i++) for (int j = 0; j < 32; j++) { a[i][j] = i + j; b[i][j] = i - 0.5 * j; }
  for (int i = 0; i < 32; i++) for (int j = 0; j < 32; j++) for (int k = 0; k < 32; k++) c[i][j] += a[i][k] * b[k][j];
  for (int i = 0; i < 500; i++) {
    int key = (seed = seed * 1103515245 + 12345) >> 16, j = i;
    for (; j && keys[j - 1] > key; j--) keys[j] = keys[j - 1];
    keys[j] = key;
  }
  return (sum + (int)c[7][9] + keys[250] + fib(21)) & 127;
}
