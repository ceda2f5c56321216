; Which calls and loads count as reads, and which as writes.
define i32 @calls(ptr %p) {
entry:
  %a = call i32 @unknown(ptr %p)
  %b = call i32 @reader(ptr %p)
  %c = call i32 @pure(i32 %b)
  %d = load i32, ptr %p
  %e = load volatile i32, ptr %p
  %f = load i32, ptr @table
  ret i32 %d
}

@table = constant i32 7
declare i32 @unknown(ptr)
declare i32 @reader(ptr) memory(read)
declare i32 @pure(i32) memory(none)
