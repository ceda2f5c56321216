; Three arms that end alike. Two of them go on being alike further up.
define void @three_arms(ptr %p, i32 %x, i32 %k) {
entry:
  switch i32 %k, label %c [ i32 0, label %a  i32 1, label %b ]

a:
  %a1 = mul i32 %x, %x
  %a2 = add i32 %a1, 1
  %a3 = xor i32 %a2, 7
  %a4 = shl i32 %a3, 2
  store i32 %a4, ptr %p
  br label %join

b:
  %b1 = mul i32 %x, %x
  %b2 = add i32 %b1, 1
  %b3 = xor i32 %b2, 7
  %b4 = shl i32 %b3, 2
  store i32 %b4, ptr %p
  br label %join

c:
  %c1 = sub i32 0, %x
  store i32 %c1, ptr %p
  br label %join

join:
  ret void
}
