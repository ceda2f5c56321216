; Three loads, of which two are not needed, and a store that is overwritten on both paths.
@g = global i32 0
@h = global i32 0

define i32 @redundant(ptr %p, i1 %c) {
entry:
  store i32 1, ptr @g
  %x = load i32, ptr @g
  store i32 %x, ptr @h
  br i1 %c, label %then, label %else

then:
  store i32 2, ptr @g
  br label %join

else:
  store i32 3, ptr @g
  br label %join

join:
  %y = load i32, ptr @g
  store i32 %y, ptr %p
  %z = load i32, ptr @h
  ret i32 %z
}
