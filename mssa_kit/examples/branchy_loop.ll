; Control flow only: a loop with a branch inside it.
define void @branchy_loop(i1 %x, i1 %y) {
entry:
  br label %head

head:
  br i1 %x, label %body, label %exit

body:
  br i1 %y, label %left, label %right

left:
  br label %latch

right:
  br label %latch

latch:
  br label %head

exit:
  ret void
}
