; A branch and a join, with a store before them and a load after.
define i32 @diamond(ptr %p, ptr %q, i1 %c) {
entry:
  store i32 1, ptr %p
  store i32 2, ptr %q
  br i1 %c, label %then, label %else

then:
  br label %join

else:
  br label %join

join:
  %v = load i32, ptr %p
  ret i32 %v
}
