; C = A × B for 3 by 3 matrices, with each sum in a scalar.
define void @matmul(ptr noalias %C, ptr noalias %A, ptr noalias %B) {
entry:
  br label %row
row:
  %i = phi i64 [ 0, %entry ], [ %i1, %next ]
  br label %zero
zero:
  %j = phi i64 [ 0, %row ], [ %j1, %put ]
  br label %add
add:
  %k = phi i64 [ 0, %zero ], [ %k1, %add ]
  %s = phi i32 [ 0, %zero ], [ %sum, %add ]
  %pa = getelementptr [3 x i32], ptr %A, i64 %i, i64 %k
  %pb = getelementptr [3 x i32], ptr %B, i64 %k, i64 %j
  %a = load i32, ptr %pa
  %b = load i32, ptr %pb
  %ab = mul i32 %a, %b
  %sum = add i32 %s, %ab
  %k1 = add nsw i64 %k, 1
  %inner = icmp slt i64 %k1, 3
  br i1 %inner, label %add, label %put
put:
  %pc = getelementptr [3 x i32], ptr %C, i64 %i, i64 %j
  store i32 %sum, ptr %pc
  %j1 = add nsw i64 %j, 1
  %across = icmp slt i64 %j1, 3
  br i1 %across, label %zero, label %next
next:
  %i1 = add nsw i64 %i, 1
  %down = icmp slt i64 %i1, 3
  br i1 %down, label %row, label %exit
exit:
  ret void
}
