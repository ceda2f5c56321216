; Arms with the same two stores in opposite orders; one takes a detour before the join.
@a = global i32 0
@b = global i32 0
@hits = global i32 0

define void @shuffled(i32 %x, i1 %c, i1 %d) {
entry:
  br i1 %c, label %left, label %right

left:
  store i32 %x, ptr @a
  store i32 0, ptr @b
  br i1 %d, label %detour, label %back

detour:
  store i32 1, ptr @hits
  br label %back

back:
  br label %join

right:
  store i32 0, ptr @b
  store i32 %x, ptr @a
  br label %join

join:
  ret void
}
