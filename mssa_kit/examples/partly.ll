; An expression in both arms of an inner branch, which one path to the exit goes round.
define void @partly(ptr %p, i32 %x, i1 %c, i1 %d) {
entry:
  br i1 %c, label %work, label %exit

work:
  br i1 %d, label %left, label %right

left:
  %a = add i32 %x, 1
  store i32 %a, ptr %p
  br label %inner

right:
  %b = add i32 %x, 2
  store i32 %b, ptr %p
  br label %inner

inner:
  br label %exit

exit:
  ret void
}
