; A division, a copy, and a load whose value is masked with 0: three loads to strike out.
define void @struck(ptr noalias %A, ptr noalias %B, ptr noalias %C, ptr noalias %D) {
entry:
  br label %divide
divide:
  %i = phi i64 [ 0, %entry ], [ %next, %clear ]
  %pa = getelementptr i32, ptr %A, i64 %i
  %pb = getelementptr i32, ptr %B, i64 %i
  %d = load i32, ptr %pa
  %q = udiv i32 100, %d
  store i32 %q, ptr %pb
  br label %copy
copy:
  %pc = getelementptr i32, ptr %C, i64 %i
  %v = load i32, ptr %pa
  store i32 %v, ptr %pc
  br label %clear
clear:
  %pd = getelementptr i32, ptr %D, i64 %i
  %w = load i32, ptr %pd
  %z = and i32 %w, 0
  store i32 %z, ptr %pd
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, 3
  br i1 %more, label %divide, label %exit
exit:
  ret void
}
