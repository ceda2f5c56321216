; a = A[i]; B[i] = a: two statements that share nothing but a scalar.
define void @copying(ptr noalias %A, ptr noalias %B, i32 %n) {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %P ]
  %more = icmp slt i32 %i, %n
  br i1 %more, label %S, label %exit
S:
  %from = getelementptr i32, ptr %A, i32 %i
  %a = load i32, ptr %from
  br label %P
P:
  %to = getelementptr i32, ptr %B, i32 %i
  store i32 %a, ptr %to
  %next = add nsw i32 %i, 1
  br label %head
exit:
  ret void
}
