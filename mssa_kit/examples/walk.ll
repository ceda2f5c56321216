; A load whose clobber lies above a MemoryPhi and three other stores.
define i32 @walk(ptr %p, i1 %c) {
entry:
  %slot = alloca i32
  %p.y = getelementptr i32, ptr %p, i64 1
  store i32 1, ptr %p
  store i32 2, ptr %slot
  br i1 %c, label %then, label %join

then:
  store i32 3, ptr %p.y
  br label %join

join:
  store i32 4, ptr %slot
  %v = load i32, ptr %p
  ret i32 %v
}
