; 100 plus the sum of an array. The loop may not run at all.
define i32 @total(ptr %A, i32 %n) {
entry:
  br label %start
start:
  %any = icmp sgt i32 %n, 0
  br i1 %any, label %S, label %exit
S:
  %i = phi i32 [ 0, %start ], [ %next, %S ]
  %s = phi i32 [ 100, %start ], [ %sum, %S ]
  %p = getelementptr i32, ptr %A, i32 %i
  %v = load i32, ptr %p
  %sum = add i32 %s, %v
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %S, label %exit
exit:
  %r = phi i32 [ 100, %start ], [ %sum, %S ]
  ret i32 %r
}
