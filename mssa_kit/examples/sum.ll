; A loop that adds up an array.
define i32 @sum(ptr %a, i32 %n) {
entry:
  br label %head

head:
  %i = phi i32 [ 0, %entry ], [ %i1, %body ]
  %s = phi i32 [ 0, %entry ], [ %s1, %body ]
  %go = icmp slt i32 %i, %n
  br i1 %go, label %body, label %exit

body:
  %p = getelementptr i32, ptr %a, i32 %i
  %v = load i32, ptr %p
  %s1 = add i32 %s, %v
  %i1 = add i32 %i, 1
  br label %head

exit:
  ret i32 %s
}
