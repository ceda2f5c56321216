; A load through a phi of two globals; each arm writes the other one.
@a = global i32 0
@b = global i32 0

define i32 @either(i1 %c) {
entry:
  br i1 %c, label %then, label %else

then:
  store i32 1, ptr @b
  br label %join

else:
  store i32 2, ptr @a
  br label %join

join:
  %p = phi ptr [ @a, %then ], [ @b, %else ]
  %v = load i32, ptr %p
  ret i32 %v
}
