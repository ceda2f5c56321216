; The larger of two numbers, chosen by a phi and stored.
define i32 @max(i32 %a, i32 %b, ptr %out) {
entry:
  %less = icmp slt i32 %a, %b
  br i1 %less, label %then, label %else

then:
  br label %join

else:
  br label %join

join:
  %m = phi i32 [ %b, %then ], [ %a, %else ]
  store i32 %m, ptr %out
  ret i32 %m
}
