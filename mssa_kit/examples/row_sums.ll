; A[i] becomes the sum of row i of B, which is added up in a scalar.
define void @row_sums(ptr noalias %A, ptr noalias %B) {
entry:
  br label %zero
zero:
  %i = phi i64 [ 0, %entry ], [ %i1, %put ]
  br label %add
add:
  %j = phi i64 [ 0, %zero ], [ %j1, %add ]
  %s = phi i32 [ 0, %zero ], [ %sum, %add ]
  %from = getelementptr [2 x i32], ptr %B, i64 %i, i64 %j
  %b = load i32, ptr %from
  %sum = add i32 %s, %b
  %j1 = add nsw i64 %j, 1
  %across = icmp slt i64 %j1, 2
  br i1 %across, label %add, label %put
put:
  %to = getelementptr i32, ptr %A, i64 %i
  store i32 %sum, ptr %to
  %i1 = add nsw i64 %i, 1
  %down = icmp slt i64 %i1, 3
  br i1 %down, label %zero, label %exit
exit:
  ret void
}
