; A loop that loads a[i] and stores a[i + 1]: each load reads the store of the iteration before.
define void @carried(ptr %a) {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %j, %loop ]
  %j = add nsw i64 %i, 1
  %a.i = getelementptr i32, ptr %a, i64 %i
  %a.j = getelementptr i32, ptr %a, i64 %j
  %v = load i32, ptr %a.i
  store i32 %v, ptr %a.j
  %more = icmp slt i64 %j, 3
  br i1 %more, label %loop, label %exit

exit:
  ret void
}
