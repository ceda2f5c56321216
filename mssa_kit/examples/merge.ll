; Both arms load @n and store to @a, above a store that must stay.
@n = global i32 0
@a = global i32 0
@b = global i32 0

define i32 @merge(i1 %c) {
entry:
  br i1 %c, label %then, label %else

then:
  %x = load i32, ptr @n
  store i32 %x, ptr @a
  store i32 7, ptr @b
  br label %join

else:
  %y = load i32, ptr @n
  %z = add i32 %y, 1
  store i32 %z, ptr @a
  br label %join

join:
  %v = load i32, ptr @b
  ret i32 %v
}
