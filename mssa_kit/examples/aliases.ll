; Accesses to a struct, a stack slot and a global, with every kind of alias answer.
define i32 @aliases(ptr %p, ptr %q) {
entry:
  %slot = alloca i32
  %p.y = getelementptr inbounds i32, ptr %p, i64 1
  store i32 1, ptr %p
  store i32 2, ptr %p.y
  store i32 3, ptr %slot
  store i32 4, ptr %q
  call void @unknown()
  %both = load i64, ptr %p
  %x = load i32, ptr %p
  ret i32 %x
}

declare void @unknown()
