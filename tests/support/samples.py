"""Programs that make compilers write their rarer IR."""

C = r"""
#include <stdarg.h>
#include <stdatomic.h>
#include <string.h>
#include <stdlib.h>
#include <math.h>
#include <setjmp.h>
typedef float v4 __attribute__((vector_size(16)));
struct __attribute__((packed)) packed { char c; long l; unsigned bits : 3; };
struct node { struct node *next; union { int i; double d; } u; char name[7]; };
static const int table[2][3] = {{1, 2, 3}, {4, 5, 6}};
const int *middle = &table[1][1];
struct node first = {&first, {.d = 1.5}, "a\"b\n"};
_Thread_local int mine; atomic_int shared; volatile int port; jmp_buf back;
int größe(int ü) { return ü + table[ü & 1][2]; }
int other(int) __attribute__((weak, alias("größe")));
__attribute__((constructor, section("startup"))) static void early(void) { mine = 1; }
long double sum(int n, ...) {
  va_list list; va_start(list, n); long double s = 0.1L;
  while (n--) s += va_arg(list, double);
  va_end(list); return s;
}
v4 lanes(v4 a, v4 b, int i) { a[i] = -b[0]; return __builtin_shufflevector(a * b, b, 0, 5, 2, -1); }
int atomics(int *p) {
  int old = 0; atomic_compare_exchange_weak(&shared, &old, 1); atomic_thread_fence(memory_order_acquire);
  atomic_store_explicit(&shared, port, memory_order_release); return atomic_fetch_add(&shared, *p) + shared;
}
int jumps(int n) {
  static void *where[] = {&&one, &&two};
  goto *where[n & 1];
one: n += port;
two: asm goto("" : : "r"(n) : "memory" : out); asm volatile("nop"); return n;
out: return setjmp(back);
}
struct node copy(struct node n, struct packed *p) { n.u.i = p->bits + p->l; memset(n.name, 0, 7); return n; }
double arrays(int n, const double *restrict a, double *restrict b) {
  double vla[n], s = 0;
  for (int i = 0; i < n; i++) vla[i] = sqrt(a[i]) + fabs(a[i]);
  for (int i = 0; i < n; i++) { b[i] = a[i] * 2; s += vla[n - 1 - i]; }
  return s;
}
__int128 wide(__int128 a, _Complex double z, unsigned n) {
  switch (n) { case 0: case 7: return a * a; case 2: abort(); case 3: __builtin_unreachable(); }
  __builtin_assume(n > 3); int r; free(malloc(n));
  return __builtin_add_overflow((int)n, 1, &r) ? (long)(z * z) : r;
}
"""

CPP = r"""
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>
struct Shape { virtual ~Shape() {} virtual double area() const = 0; };
struct Named { virtual const char *name() { return "named"; } };
struct Square : Shape, virtual Named { double side = 2; double area() const override { return side * side; } };
static std::string greeting = "hello";
double total(const std::vector<std::unique_ptr<Shape>> &shapes, double (Shape::*measure)() const) {
  static std::map<int, double> seen;
  double sum = 0;
  try {
    for (auto &shape : shapes) {
      if (!dynamic_cast<Square *>(shape.get())) throw std::runtime_error(greeting + "!");
      sum += seen[int(sum)] = (*shape.*measure)();
    }
  } catch (const std::exception &) { return -1; } catch (...) { throw; }
  return sum;
}
Shape *make() { return new Square; }
"""

WINDOWS_CPP = """
struct Guard { ~Guard(); };
void risky(int);
int careful(int n) { try { Guard g; risky(n); } catch (int e) { risky(e); } catch (...) { return 1; } return 0; }
"""

RUST = """
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
static CALLS: AtomicUsize = AtomicUsize::new(0);
pub trait Speak { fn speak(&self) -> String; }
pub fn count(words: &[&dyn Speak], scale: f32) -> Option<u128> {
    CALLS.fetch_add(1, Ordering::SeqCst);
    let mut seen = BTreeMap::new();
    for word in words { *seen.entry(word.speak()).or_insert(0u8) += scale as u8; }
    seen.values().map(|&n| n as u128).max()?.checked_mul(3)
}
"""
