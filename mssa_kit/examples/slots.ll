; Three variables in stack slots, which need different numbers of phis.
define i32 @slots(i1 %c, i32 %n) {
entry:
  %x = alloca i32
  %y = alloca i32
  %t = alloca i32
  store i32 1, ptr %x
  store i32 %n, ptr %y
  br i1 %c, label %then, label %join

then:
  %y0 = load i32, ptr %y
  store i32 %y0, ptr %t
  %t0 = load i32, ptr %t
  store i32 %t0, ptr %x
  store i32 0, ptr %y
  br label %join

join:
  %x0 = load i32, ptr %x
  ret i32 %x0
}
