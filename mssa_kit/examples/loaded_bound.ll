; for (i = 0; i < *size; i++) A[i] = *value: the bound is a load.
define void @loaded_bound(ptr noalias %A, ptr %size, ptr %value) {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %S ]
  %n = load i32, ptr %size
  %more = icmp slt i32 %i, %n
  br i1 %more, label %S, label %exit
S:
  %v = load i32, ptr %value
  %p = getelementptr i32, ptr %A, i32 %i
  store i32 %v, ptr %p
  %next = add nsw i32 %i, 1
  br label %head
exit:
  ret void
}
