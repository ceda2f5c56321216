; A loop that sometimes writes memory.
define i32 @counter(ptr %p, i32 %n, i1 %c) {
entry:
  store i32 0, ptr %p
  br label %head

head:
  %i = phi i32 [ 0, %entry ], [ %j, %latch ]
  br i1 %c, label %then, label %latch

then:
  store i32 %i, ptr %p
  br label %latch

latch:
  %j = add i32 %i, 1
  %go = icmp slt i32 %j, %n
  br i1 %go, label %head, label %exit

exit:
  %v = load i32, ptr %p
  ret i32 %v
}
