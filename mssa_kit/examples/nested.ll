; Control flow only: one loop inside another.
define void @nested(i1 %x, i1 %y) {
entry:
  br label %outer

outer:
  br i1 %x, label %inner, label %exit

inner:
  br i1 %y, label %body, label %next

body:
  br label %inner

next:
  br label %outer

exit:
  ret void
}
