; A[i + 1][j] = A[i][j + 1] + 1, for i and j from 0 to 3.
define void @stencil(ptr %A) {
entry:
  br label %row
row:
  %i = phi i64 [ 0, %entry ], [ %i1, %next ]
  %i1 = add nsw i64 %i, 1
  br label %S
S:
  %j = phi i64 [ 0, %row ], [ %j1, %S ]
  %j1 = add nsw i64 %j, 1
  %from = getelementptr [8 x i32], ptr %A, i64 %i, i64 %j1
  %old = load i32, ptr %from
  %new = add i32 %old, 1
  %to = getelementptr [8 x i32], ptr %A, i64 %i1, i64 %j
  store i32 %new, ptr %to
  %across = icmp slt i64 %j1, 4
  br i1 %across, label %S, label %next
next:
  %down = icmp slt i64 %i1, 4
  br i1 %down, label %row, label %exit
exit:
  ret void
}
