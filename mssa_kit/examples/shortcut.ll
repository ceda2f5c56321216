; Control flow only: a short cut that lets one path miss a block.
define void @shortcut(i1 %x, i1 %y) {
entry:
  br i1 %x, label %a, label %c

a:
  br label %b

c:
  br i1 %y, label %b, label %d

b:
  br label %exit

d:
  br label %exit

exit:
  ret void
}
