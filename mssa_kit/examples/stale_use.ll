; Two nested loops, from the thread "Should MemorySSA be updated when load/store address changes?"
; Retyped with opaque pointers from chill's post on LLVM's forum, which quotes the test pre-after-rle.ll.
define void @fn1(ptr noalias %start, ptr %width, i32 %h) {
entry:
  %call = call noalias ptr @malloc(i64 1024)
  store ptr %call, ptr %start
  br label %preheader

preheader:
  %cmp = icmp slt i32 1, %h
  br i1 %cmp, label %body, label %exit

body:
  %j = phi i32 [ 0, %preheader ], [ %j.next, %body ]
  %s = load ptr, ptr %start
  %idx = getelementptr inbounds i32, ptr %s, i64 0
  store i32 0, ptr %idx
  %j.next = add nuw nsw i32 %j, 1
  %w = load i32, ptr %width
  %cmp3 = icmp slt i32 %j.next, %w
  br i1 %cmp3, label %body, label %preheader

exit:
  ret void
}

declare noalias ptr @malloc(i64) memory(inaccessiblemem: readwrite)
