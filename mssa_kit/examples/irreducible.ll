; Control flow only: a cycle with two ways in.
define void @irreducible(i1 %x, i1 %y) {
entry:
  br i1 %x, label %a, label %side

a:
  br label %b

side:
  br label %c

b:
  br label %c

c:
  br i1 %y, label %b, label %exit

exit:
  ret void
}
