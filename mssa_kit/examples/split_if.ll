; Two statements under one condition, then a third that always runs. After an example in the review D15722.
define void @split_if(ptr noalias %A, ptr noalias %B, i32 %a) {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %T ]
  %p = getelementptr i32, ptr %A, i32 %i
  %taken = icmp slt i32 %i, %a
  br i1 %taken, label %S, label %T
S:
  %x = load i32, ptr %p
  br label %P
P:
  %y = mul i32 %x, 2
  store i32 %y, ptr %p
  br label %T
T:
  %q = getelementptr i32, ptr %B, i32 %i
  store i32 0, ptr %q
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, 8
  br i1 %more, label %head, label %exit
exit:
  ret void
}
