; A short loop whose last load is returned, then a longer one that clears B.
define i32 @two_loops(ptr noalias %A, ptr noalias %B) {
entry:
  br label %S
S:
  %i = phi i64 [ 0, %entry ], [ %i1, %S ]
  %p = getelementptr i32, ptr %A, i64 %i
  %x = load i32, ptr %p
  %i1 = add nsw i64 %i, 1
  %short = icmp slt i64 %i1, 2
  br i1 %short, label %S, label %T
T:
  %j = phi i64 [ 0, %S ], [ %j1, %T ]
  %q = getelementptr i32, ptr %B, i64 %j
  store i32 0, ptr %q
  %j1 = add nsw i64 %j, 1
  %long = icmp slt i64 %j1, 4
  br i1 %long, label %T, label %exit
exit:
  ret i32 %x
}
