; Twelve everyday C functions, as clang 22 compiles routines.c at -O1.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

%struct.table = type { i32, i32, ptr, ptr }
%struct.body = type { double, double, double, double, double }

@swaps = dso_local local_unnamed_addr global i64 0, align 8
@comparisons = dso_local local_unnamed_addr global i64 0, align 8
@allocations = dso_local local_unnamed_addr global i64 0, align 8
@probes = dso_local local_unnamed_addr global i64 0, align 8
@errors = dso_local local_unnamed_addr global i32 0, align 4
@.str = private unnamed_addr constant [13 x i8] c"too far back\00", align 1
@line = dso_local local_unnamed_addr global i32 0, align 4
@column = dso_local local_unnamed_addr global i32 0, align 4
@depth = dso_local local_unnamed_addr global i32 0, align 4
@.str.1 = private unnamed_addr constant [10 x i8] c"unmatched\00", align 1
@.str.2 = private unnamed_addr constant [20 x i8] c"unknown instruction\00", align 1

; Function Attrs: mustprogress nofree norecurse nosync nounwind willreturn memory(readwrite, inaccessiblemem: none, target_mem0: none, target_mem1: none) uwtable
define dso_local void @swap(ptr noundef captures(none) %a, ptr noundef captures(none) %b) local_unnamed_addr #0 {
entry:
  %0 = load i32, ptr %a, align 4, !tbaa !4
  %1 = load i32, ptr %b, align 4, !tbaa !4
  store i32 %1, ptr %a, align 4, !tbaa !4
  store i32 %0, ptr %b, align 4, !tbaa !4
  %2 = load i64, ptr @swaps, align 8, !tbaa !8
  %inc = add nsw i64 %2, 1
  store i64 %inc, ptr @swaps, align 8, !tbaa !8
  ret void
}

; Function Attrs: mustprogress nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.start.p0(ptr captures(none)) #1

; Function Attrs: mustprogress nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.end.p0(ptr captures(none)) #1

; Function Attrs: nofree norecurse nosync nounwind memory(readwrite, argmem: read, inaccessiblemem: none, target_mem0: none, target_mem1: none) uwtable
define dso_local range(i32 0, 1073741825) i32 @search(ptr noundef readonly captures(none) %a, i32 noundef %n, i32 noundef %key) local_unnamed_addr #2 {
entry:
  %cmp10 = icmp sgt i32 %n, 0
  br i1 %cmp10, label %while.body.preheader, label %while.end

while.body.preheader:                             ; preds = %entry
  %comparisons.promoted = load i64, ptr @comparisons, align 8
  br label %while.body

while.body:                                       ; preds = %while.body.preheader, %while.body
  %low.013 = phi i32 [ %low.1, %while.body ], [ 0, %while.body.preheader ]
  %high.012 = phi i32 [ %high.1, %while.body ], [ %n, %while.body.preheader ]
  %inc911 = phi i64 [ %inc, %while.body ], [ %comparisons.promoted, %while.body.preheader ]
  %add = add nuw nsw i32 %low.013, %high.012
  %div8 = lshr i32 %add, 1
  %inc = add nsw i64 %inc911, 1
  %idxprom = zext nneg i32 %div8 to i64
  %arrayidx = getelementptr inbounds nuw i32, ptr %a, i64 %idxprom
  %0 = load i32, ptr %arrayidx, align 4, !tbaa !4
  %cmp1 = icmp slt i32 %0, %key
  %add2 = add nuw nsw i32 %div8, 1
  %high.1 = select i1 %cmp1, i32 %high.012, i32 %div8
  %low.1 = select i1 %cmp1, i32 %add2, i32 %low.013
  %cmp = icmp slt i32 %low.1, %high.1
  br i1 %cmp, label %while.body, label %while.cond.while.end_crit_edge, !llvm.loop !10

while.cond.while.end_crit_edge:                   ; preds = %while.body
  store i64 %inc, ptr @comparisons, align 8, !tbaa !8
  br label %while.end

while.end:                                        ; preds = %while.cond.while.end_crit_edge, %entry
  %low.0.lcssa = phi i32 [ %low.1, %while.cond.while.end_crit_edge ], [ 0, %entry ]
  ret i32 %low.0.lcssa
}

; Function Attrs: nofree norecurse nosync nounwind memory(readwrite, inaccessiblemem: none, target_mem0: none, target_mem1: none) uwtable
define dso_local void @insertion_sort(ptr noundef captures(none) %a, i32 noundef %n) local_unnamed_addr #3 {
entry:
  %cmp31 = icmp sgt i32 %n, 1
  br i1 %cmp31, label %for.cond1.preheader.preheader, label %for.cond.cleanup

for.cond1.preheader.preheader:                    ; preds = %entry
  %wide.trip.count = zext nneg i32 %n to i64
  br label %for.cond1.preheader

for.cond1.preheader:                              ; preds = %for.cond1.preheader.preheader, %for.cond.cleanup6
  %indvars.iv = phi i64 [ 1, %for.cond1.preheader.preheader ], [ %indvars.iv.next, %for.cond.cleanup6 ]
  %indvars33 = trunc i64 %indvars.iv to i32
  %comparisons.promoted = load i64, ptr @comparisons, align 8
  %swaps.promoted = load i64, ptr @swaps, align 8
  %0 = add i64 %comparisons.promoted, %indvars.iv
  br label %land.rhs

for.cond.cleanup:                                 ; preds = %for.cond.cleanup6, %entry
  ret void

land.rhs:                                         ; preds = %for.cond1.preheader, %for.body7
  %j.030 = phi i32 [ %indvars33, %for.cond1.preheader ], [ %dec, %for.body7 ]
  %inc2629 = phi i64 [ %comparisons.promoted, %for.cond1.preheader ], [ %inc, %for.body7 ]
  %inc.i2728 = phi i64 [ %swaps.promoted, %for.cond1.preheader ], [ %inc.i, %for.body7 ]
  %inc = add nsw i64 %inc2629, 1
  %idxprom = zext nneg i32 %j.030 to i64
  %arrayidx = getelementptr inbounds nuw i32, ptr %a, i64 %idxprom
  %1 = load i32, ptr %arrayidx, align 4, !tbaa !4
  %arrayidx4 = getelementptr i8, ptr %arrayidx, i64 -4
  %2 = load i32, ptr %arrayidx4, align 4, !tbaa !4
  %cmp5 = icmp slt i32 %1, %2
  br i1 %cmp5, label %for.body7, label %for.cond.cleanup6

for.cond.cleanup6:                                ; preds = %for.body7, %land.rhs
  %inc.lcssa = phi i64 [ %0, %for.body7 ], [ %inc, %land.rhs ]
  store i64 %inc.lcssa, ptr @comparisons, align 8, !tbaa !8
  %indvars.iv.next = add nuw nsw i64 %indvars.iv, 1
  %exitcond.not = icmp eq i64 %indvars.iv.next, %wide.trip.count
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.cond1.preheader, !llvm.loop !13

for.body7:                                        ; preds = %land.rhs
  store i32 %2, ptr %arrayidx, align 4, !tbaa !4
  store i32 %1, ptr %arrayidx4, align 4, !tbaa !4
  %inc.i = add nsw i64 %inc.i2728, 1
  store i64 %inc.i, ptr @swaps, align 8, !tbaa !8
  %dec = add nsw i32 %j.030, -1
  %cmp2 = icmp sgt i32 %j.030, 1
  br i1 %cmp2, label %land.rhs, label %for.cond.cleanup6, !llvm.loop !14
}

; Function Attrs: nofree norecurse nosync nounwind memory(argmem: readwrite) uwtable
define dso_local void @multiply(i32 noundef %n, ptr noundef writeonly captures(none) %c, ptr noundef readonly captures(none) %a, ptr noundef readonly captures(none) %b) local_unnamed_addr #4 {
entry:
  %cmp51 = icmp sgt i32 %n, 0
  br i1 %cmp51, label %for.cond1.preheader.lr.ph, label %for.cond.cleanup

for.cond1.preheader.lr.ph:                        ; preds = %entry
  %0 = zext nneg i32 %n to i64
  %1 = zext nneg i32 %n to i64
  %wide.trip.count67 = zext nneg i32 %n to i64
  %wide.trip.count61 = zext nneg i32 %n to i64
  %wide.trip.count = zext nneg i32 %n to i64
  br label %for.cond1.preheader

for.cond1.preheader:                              ; preds = %for.cond1.preheader.lr.ph, %for.cond.cleanup3
  %indvars.iv63 = phi i64 [ 0, %for.cond1.preheader.lr.ph ], [ %indvars.iv.next64, %for.cond.cleanup3 ]
  %2 = mul nuw nsw i64 %indvars.iv63, %1
  %invariant.gep71 = getelementptr inbounds double, ptr %c, i64 %2
  %invariant.gep = getelementptr inbounds double, ptr %a, i64 %2
  br label %for.body4

for.cond.cleanup:                                 ; preds = %for.cond.cleanup3, %entry
  ret void

for.cond.cleanup3:                                ; preds = %for.cond.cleanup7
  %indvars.iv.next64 = add nuw nsw i64 %indvars.iv63, 1
  %exitcond68.not = icmp eq i64 %indvars.iv.next64, %wide.trip.count67
  br i1 %exitcond68.not, label %for.cond.cleanup, label %for.cond1.preheader, !llvm.loop !15

for.body4:                                        ; preds = %for.cond1.preheader, %for.cond.cleanup7
  %indvars.iv57 = phi i64 [ 0, %for.cond1.preheader ], [ %indvars.iv.next58, %for.cond.cleanup7 ]
  %gep72 = getelementptr inbounds double, ptr %invariant.gep71, i64 %indvars.iv57
  store double 0.000000e+00, ptr %gep72, align 8, !tbaa !16
  %invariant.gep69 = getelementptr inbounds double, ptr %b, i64 %indvars.iv57
  br label %for.body8

for.cond.cleanup7:                                ; preds = %for.body8
  %indvars.iv.next58 = add nuw nsw i64 %indvars.iv57, 1
  %exitcond62.not = icmp eq i64 %indvars.iv.next58, %wide.trip.count61
  br i1 %exitcond62.not, label %for.cond.cleanup3, label %for.body4, !llvm.loop !18

for.body8:                                        ; preds = %for.body4, %for.body8
  %indvars.iv = phi i64 [ 0, %for.body4 ], [ %indvars.iv.next, %for.body8 ]
  %3 = phi double [ 0.000000e+00, %for.body4 ], [ %add22, %for.body8 ]
  %gep = getelementptr inbounds double, ptr %invariant.gep, i64 %indvars.iv
  %4 = load double, ptr %gep, align 8, !tbaa !16
  %5 = mul nuw nsw i64 %indvars.iv, %0
  %gep70 = getelementptr inbounds double, ptr %invariant.gep69, i64 %5
  %6 = load double, ptr %gep70, align 8, !tbaa !16
  %mul17 = fmul double %4, %6
  %add22 = fadd double %3, %mul17
  store double %add22, ptr %gep72, align 8, !tbaa !16
  %indvars.iv.next = add nuw nsw i64 %indvars.iv, 1
  %exitcond.not = icmp eq i64 %indvars.iv.next, %wide.trip.count
  br i1 %exitcond.not, label %for.cond.cleanup7, label %for.body8, !llvm.loop !19
}

; Function Attrs: nofree nounwind memory(readwrite, target_mem0: none, target_mem1: none) uwtable
define dso_local void @tree_put(ptr noundef captures(none) %at, i32 noundef %key, i32 noundef %value) local_unnamed_addr #5 {
entry:
  %0 = load ptr, ptr %at, align 8, !tbaa !20
  %tobool.not20 = icmp eq ptr %0, null
  br i1 %tobool.not20, label %if.then, label %land.rhs.preheader

land.rhs.preheader:                               ; preds = %entry
  %1 = load i32, ptr %0, align 8, !tbaa !23
  %cmp.not26 = icmp eq i32 %1, %key
  br i1 %cmp.not26, label %if.end, label %while.body

land.rhs:                                         ; preds = %while.body
  %2 = load i32, ptr %5, align 8, !tbaa !23
  %cmp.not = icmp eq i32 %2, %key
  br i1 %cmp.not, label %if.end.loopexit, label %while.body, !llvm.loop !25

while.body:                                       ; preds = %land.rhs.preheader, %land.rhs
  %3 = phi i32 [ %2, %land.rhs ], [ %1, %land.rhs.preheader ]
  %4 = phi ptr [ %5, %land.rhs ], [ %0, %land.rhs.preheader ]
  %cmp3 = icmp slt i32 %key, %3
  %cond.v = select i1 %cmp3, i64 8, i64 16
  %cond = getelementptr inbounds nuw i8, ptr %4, i64 %cond.v
  %5 = load ptr, ptr %cond, align 8, !tbaa !20
  %tobool.not = icmp eq ptr %5, null
  br i1 %tobool.not, label %if.then.loopexit, label %land.rhs, !llvm.loop !25

if.then.loopexit:                                 ; preds = %while.body
  %cond.le29 = getelementptr inbounds nuw i8, ptr %4, i64 %cond.v
  br label %if.then

if.then:                                          ; preds = %if.then.loopexit, %entry
  %at.addr.0.lcssa = phi ptr [ %at, %entry ], [ %cond.le29, %if.then.loopexit ]
  %call = tail call noalias dereferenceable_or_null(24) ptr @calloc(i64 noundef 1, i64 noundef 24) #17
  store ptr %call, ptr %at.addr.0.lcssa, align 8, !tbaa !20
  %6 = load i64, ptr @allocations, align 8, !tbaa !8
  %inc = add nsw i64 %6, 1
  store i64 %inc, ptr @allocations, align 8, !tbaa !8
  store i32 %key, ptr %call, align 8, !tbaa !23
  br label %if.end

if.end.loopexit:                                  ; preds = %land.rhs
  %cond.le = getelementptr inbounds nuw i8, ptr %4, i64 %cond.v
  br label %if.end

if.end:                                           ; preds = %if.end.loopexit, %land.rhs.preheader, %if.then
  %at.addr.019 = phi ptr [ %at.addr.0.lcssa, %if.then ], [ %at, %land.rhs.preheader ], [ %cond.le, %if.end.loopexit ]
  %7 = load ptr, ptr %at.addr.019, align 8, !tbaa !20
  %value6 = getelementptr inbounds nuw i8, ptr %7, i64 4
  store i32 %value, ptr %value6, align 4, !tbaa !26
  ret void
}

; Function Attrs: mustprogress nofree nounwind willreturn allockind("alloc,zeroed") allocsize(0,1) memory(inaccessiblemem: readwrite)
declare noalias noundef ptr @calloc(i64 noundef, i64 noundef) local_unnamed_addr #6

; Function Attrs: mustprogress nounwind willreturn memory(readwrite, target_mem0: none, target_mem1: none) uwtable
define dso_local void @append(ptr noundef captures(none) %b, i8 noundef zeroext %byte) local_unnamed_addr #7 {
entry:
  %length = getelementptr inbounds nuw i8, ptr %b, i64 8
  %0 = load i64, ptr %length, align 8, !tbaa !27
  %room = getelementptr inbounds nuw i8, ptr %b, i64 16
  %1 = load i64, ptr %room, align 8, !tbaa !30
  %cmp = icmp eq i64 %0, %1
  br i1 %cmp, label %if.then, label %if.end

if.then:                                          ; preds = %entry
  %mul = shl i64 %1, 1
  %add = add i64 %mul, 8
  store i64 %add, ptr %room, align 8, !tbaa !30
  %2 = load ptr, ptr %b, align 8, !tbaa !31
  %call = tail call ptr @realloc(ptr noundef %2, i64 noundef %add) #18
  store ptr %call, ptr %b, align 8, !tbaa !31
  %3 = load i64, ptr @allocations, align 8, !tbaa !8
  %inc = add nsw i64 %3, 1
  store i64 %inc, ptr @allocations, align 8, !tbaa !8
  br label %if.end

if.end:                                           ; preds = %if.then, %entry
  %4 = load ptr, ptr %b, align 8, !tbaa !31
  %5 = load i64, ptr %length, align 8, !tbaa !27
  %inc7 = add i64 %5, 1
  store i64 %inc7, ptr %length, align 8, !tbaa !27
  %arrayidx = getelementptr inbounds nuw i8, ptr %4, i64 %5
  store i8 %byte, ptr %arrayidx, align 1, !tbaa !32
  ret void
}

; Function Attrs: mustprogress nounwind willreturn allockind("realloc") allocsize(1) memory(argmem: readwrite, inaccessiblemem: readwrite)
declare noalias noundef ptr @realloc(ptr allocptr noundef captures(none), i64 noundef) local_unnamed_addr #8

; Function Attrs: nounwind memory(readwrite, target_mem0: none, target_mem1: none) uwtable
define dso_local void @table_put(ptr noundef captures(none) %t, ptr noundef %key, i32 noundef %value) local_unnamed_addr #9 {
entry:
  %bigger = alloca %struct.table, align 8
  %used = getelementptr inbounds nuw i8, ptr %t, i64 4
  %0 = load i32, ptr %used, align 4, !tbaa !33
  %mul = shl i32 %0, 1
  %1 = load i32, ptr %t, align 8, !tbaa !38
  %cmp.not = icmp ult i32 %mul, %1
  br i1 %cmp.not, label %if.end24, label %if.then

if.then:                                          ; preds = %entry
  call void @llvm.lifetime.start.p0(ptr nonnull %bigger) #19
  call void @llvm.memset.p0.i64(ptr noundef nonnull align 8 dereferenceable(24) %bigger, i8 0, i64 24, i1 false)
  %mul3 = shl i32 %1, 1
  %add = add i32 %mul3, 7
  store i32 %add, ptr %bigger, align 8, !tbaa !38
  %conv = zext i32 %add to i64
  %call = tail call noalias ptr @calloc(i64 noundef %conv, i64 noundef 8) #17
  %keys6 = getelementptr inbounds nuw i8, ptr %bigger, i64 8
  store ptr %call, ptr %keys6, align 8, !tbaa !39
  %call9 = tail call noalias ptr @calloc(i64 noundef %conv, i64 noundef 4) #17
  %values10 = getelementptr inbounds nuw i8, ptr %bigger, i64 16
  store ptr %call9, ptr %values10, align 8, !tbaa !40
  %2 = load i32, ptr %t, align 8, !tbaa !38
  %cmp1298.not = icmp eq i32 %2, 0
  br i1 %cmp1298.not, label %for.cond.cleanup, label %for.body.lr.ph

for.body.lr.ph:                                   ; preds = %if.then
  %keys14 = getelementptr inbounds nuw i8, ptr %t, i64 8
  %values19 = getelementptr inbounds nuw i8, ptr %t, i64 16
  br label %for.body

for.cond.cleanup:                                 ; preds = %for.inc, %if.then
  %keys22 = getelementptr inbounds nuw i8, ptr %t, i64 8
  %3 = load ptr, ptr %keys22, align 8, !tbaa !39
  tail call void @free(ptr noundef %3) #19
  %values23 = getelementptr inbounds nuw i8, ptr %t, i64 16
  %4 = load ptr, ptr %values23, align 8, !tbaa !40
  tail call void @free(ptr noundef %4) #19
  call void @llvm.memcpy.p0.p0.i64(ptr noundef nonnull align 8 dereferenceable(24) %t, ptr noundef nonnull align 8 dereferenceable(24) %bigger, i64 24, i1 false), !tbaa.struct !41
  call void @llvm.lifetime.end.p0(ptr nonnull %bigger) #19
  br label %if.end24

for.body:                                         ; preds = %for.body.lr.ph, %for.inc
  %indvars.iv = phi i64 [ 0, %for.body.lr.ph ], [ %indvars.iv.next, %for.inc ]
  %5 = load ptr, ptr %keys14, align 8, !tbaa !39
  %arrayidx = getelementptr inbounds nuw ptr, ptr %5, i64 %indvars.iv
  %6 = load ptr, ptr %arrayidx, align 8, !tbaa !44
  %tobool.not = icmp eq ptr %6, null
  br i1 %tobool.not, label %for.inc, label %if.then15

if.then15:                                        ; preds = %for.body
  %7 = load ptr, ptr %values19, align 8, !tbaa !40
  %arrayidx21 = getelementptr inbounds nuw i32, ptr %7, i64 %indvars.iv
  %8 = load i32, ptr %arrayidx21, align 4, !tbaa !4
  call void @table_put(ptr noundef nonnull %bigger, ptr noundef nonnull %6, i32 noundef %8)
  br label %for.inc

for.inc:                                          ; preds = %for.body, %if.then15
  %indvars.iv.next = add nuw nsw i64 %indvars.iv, 1
  %9 = load i32, ptr %t, align 8, !tbaa !38
  %10 = zext i32 %9 to i64
  %cmp12 = icmp samesign ult i64 %indvars.iv.next, %10
  br i1 %cmp12, label %for.body, label %for.cond.cleanup, !llvm.loop !45

if.end24:                                         ; preds = %for.cond.cleanup, %entry
  %11 = load i8, ptr %key, align 1, !tbaa !32
  %tobool26.not100 = icmp eq i8 %11, 0
  br i1 %tobool26.not100, label %for.cond.cleanup27, label %for.body28

for.cond.cleanup27:                               ; preds = %for.body28, %if.end24
  %at.0.lcssa = phi i32 [ 0, %if.end24 ], [ %add31, %for.body28 ]
  %12 = load i32, ptr %t, align 8, !tbaa !38
  %keys36 = getelementptr inbounds nuw i8, ptr %t, i64 8
  %13 = load ptr, ptr %keys36, align 8, !tbaa !39
  %at.1105 = urem i32 %at.0.lcssa, %12
  %idxprom37106 = zext i32 %at.1105 to i64
  %arrayidx38107 = getelementptr inbounds nuw ptr, ptr %13, i64 %idxprom37106
  %14 = load ptr, ptr %arrayidx38107, align 8, !tbaa !44
  %tobool39.not108 = icmp eq ptr %14, null
  br i1 %tobool39.not108, label %for.end51, label %land.rhs.preheader

land.rhs.preheader:                               ; preds = %for.cond.cleanup27
  %call43126 = tail call i32 @strcmp(ptr noundef nonnull dereferenceable(1) %14, ptr noundef nonnull dereferenceable(1) %key) #20
  %tobool44.not127 = icmp eq i32 %call43126, 0
  br i1 %tobool44.not127, label %for.end51, label %for.body45.lr.ph

for.body45.lr.ph:                                 ; preds = %land.rhs.preheader
  %probes.promoted = load i64, ptr @probes, align 8
  br label %for.body45

for.body28:                                       ; preds = %if.end24, %for.body28
  %15 = phi i8 [ %16, %for.body28 ], [ %11, %if.end24 ]
  %c.0102 = phi ptr [ %incdec.ptr, %for.body28 ], [ %key, %if.end24 ]
  %at.0101 = phi i32 [ %add31, %for.body28 ], [ 0, %if.end24 ]
  %mul29 = mul i32 %at.0101, 31
  %conv30 = sext i8 %15 to i32
  %add31 = add i32 %mul29, %conv30
  %incdec.ptr = getelementptr inbounds nuw i8, ptr %c.0102, i64 1
  %16 = load i8, ptr %incdec.ptr, align 1, !tbaa !32
  %tobool26.not = icmp eq i8 %16, 0
  br i1 %tobool26.not, label %for.cond.cleanup27, label %for.body28, !llvm.loop !46

land.rhs:                                         ; preds = %for.body45
  %call43 = tail call i32 @strcmp(ptr noundef nonnull dereferenceable(1) %18, ptr noundef nonnull dereferenceable(1) %key) #20
  %tobool44.not = icmp eq i32 %call43, 0
  br i1 %tobool44.not, label %for.end51, label %for.body45, !llvm.loop !47

for.body45:                                       ; preds = %for.body45.lr.ph, %land.rhs
  %inc46104109129 = phi i64 [ %probes.promoted, %for.body45.lr.ph ], [ %inc46, %land.rhs ]
  %at.1110128 = phi i32 [ %at.1105, %for.body45.lr.ph ], [ %at.1, %land.rhs ]
  %inc46 = add nsw i64 %inc46104109129, 1
  store i64 %inc46, ptr @probes, align 8, !tbaa !8
  %at.1110.fr = freeze i32 %at.1110128
  %add48 = add i32 %at.1110.fr, 1
  %17 = icmp eq i32 %add48, %12
  %at.1 = select i1 %17, i32 0, i32 %add48
  %idxprom37 = zext i32 %at.1 to i64
  %arrayidx38 = getelementptr inbounds nuw ptr, ptr %13, i64 %idxprom37
  %18 = load ptr, ptr %arrayidx38, align 8, !tbaa !44
  %tobool39.not = icmp eq ptr %18, null
  br i1 %tobool39.not, label %for.body45.for.end51.loopexit_crit_edge, label %land.rhs, !llvm.loop !47

for.body45.for.end51.loopexit_crit_edge:          ; preds = %for.body45
  br label %for.end51, !llvm.loop !47

for.end51:                                        ; preds = %land.rhs, %land.rhs.preheader, %for.body45.for.end51.loopexit_crit_edge, %for.cond.cleanup27
  %idxprom37.lcssa103 = phi i64 [ %idxprom37106, %for.cond.cleanup27 ], [ %idxprom37, %for.body45.for.end51.loopexit_crit_edge ], [ %idxprom37106, %land.rhs.preheader ], [ %idxprom37, %land.rhs ]
  %tobool39.not.lcssa = phi i32 [ 1, %for.cond.cleanup27 ], [ 1, %for.body45.for.end51.loopexit_crit_edge ], [ 0, %land.rhs.preheader ], [ 0, %land.rhs ]
  %arrayidx38.le = getelementptr inbounds nuw ptr, ptr %13, i64 %idxprom37.lcssa103
  %19 = load i32, ptr %used, align 4, !tbaa !33
  %add57 = add i32 %19, %tobool39.not.lcssa
  store i32 %add57, ptr %used, align 4, !tbaa !33
  store ptr %key, ptr %arrayidx38.le, align 8, !tbaa !44
  %values61 = getelementptr inbounds nuw i8, ptr %t, i64 16
  %20 = load ptr, ptr %values61, align 8, !tbaa !40
  %arrayidx63 = getelementptr inbounds nuw i32, ptr %20, i64 %idxprom37.lcssa103
  store i32 %value, ptr %arrayidx63, align 4, !tbaa !4
  ret void
}

; Function Attrs: mustprogress nocallback nofree nounwind willreturn memory(argmem: write)
declare void @llvm.memset.p0.i64(ptr writeonly captures(none), i8, i64, i1 immarg) #10

; Function Attrs: mustprogress nounwind willreturn allockind("free") memory(argmem: readwrite, inaccessiblemem: readwrite)
declare void @free(ptr allocptr noundef captures(none)) local_unnamed_addr #11

; Function Attrs: mustprogress nocallback nofree nounwind willreturn memory(argmem: readwrite)
declare void @llvm.memcpy.p0.p0.i64(ptr noalias writeonly captures(none), ptr noalias readonly captures(none), i64, i1 immarg) #12

; Function Attrs: mustprogress nocallback nofree nounwind willreturn memory(argmem: read)
declare i32 @strcmp(ptr noundef captures(none), ptr noundef captures(none)) local_unnamed_addr #13

; Function Attrs: nounwind uwtable
define dso_local void @unpack(ptr noundef captures(none) %out, ptr noundef readonly captures(none) %in, i64 noundef %n) local_unnamed_addr #14 {
entry:
  %cmp56 = icmp ugt i64 %n, 1
  br i1 %cmp56, label %for.body.lr.ph, label %for.cond.cleanup

for.body.lr.ph:                                   ; preds = %entry
  %length = getelementptr inbounds nuw i8, ptr %out, i64 8
  %room.i43 = getelementptr inbounds nuw i8, ptr %out, i64 16
  %length.i = getelementptr inbounds nuw i8, ptr %out, i64 8
  %room.i = getelementptr inbounds nuw i8, ptr %out, i64 16
  br label %for.body

for.cond.cleanup:                                 ; preds = %for.inc23, %entry
  ret void

for.body:                                         ; preds = %for.body.lr.ph, %for.inc23
  %i.057 = phi i64 [ 0, %for.body.lr.ph ], [ %add24, %for.inc23 ]
  %add58 = or disjoint i64 %i.057, 1
  %arrayidx = getelementptr inbounds nuw i8, ptr %in, i64 %i.057
  %0 = load i8, ptr %arrayidx, align 1, !tbaa !32
  %tobool.not = icmp eq i8 %0, 0
  br i1 %tobool.not, label %if.then, label %if.else

if.then:                                          ; preds = %for.body
  %arrayidx2 = getelementptr inbounds nuw i8, ptr %in, i64 %add58
  %1 = load i8, ptr %arrayidx2, align 1, !tbaa !32
  %2 = load i64, ptr %length.i, align 8, !tbaa !27
  %3 = load i64, ptr %room.i, align 8, !tbaa !30
  %cmp.i = icmp eq i64 %2, %3
  br i1 %cmp.i, label %if.then.i, label %append.exit

if.then.i:                                        ; preds = %if.then
  %mul.i = shl i64 %3, 1
  %add.i = add i64 %mul.i, 8
  store i64 %add.i, ptr %room.i, align 8, !tbaa !30
  %4 = load ptr, ptr %out, align 8, !tbaa !31
  %call.i = tail call ptr @realloc(ptr noundef %4, i64 noundef %add.i) #18
  store ptr %call.i, ptr %out, align 8, !tbaa !31
  %5 = load i64, ptr @allocations, align 8, !tbaa !8
  %inc.i = add nsw i64 %5, 1
  store i64 %inc.i, ptr @allocations, align 8, !tbaa !8
  br label %append.exit

append.exit:                                      ; preds = %if.then, %if.then.i
  %6 = load ptr, ptr %out, align 8, !tbaa !31
  %7 = load i64, ptr %length.i, align 8, !tbaa !27
  %inc7.i = add i64 %7, 1
  store i64 %inc7.i, ptr %length.i, align 8, !tbaa !27
  %arrayidx.i = getelementptr inbounds nuw i8, ptr %6, i64 %7
  store i8 %1, ptr %arrayidx.i, align 1, !tbaa !32
  br label %for.inc23

if.else:                                          ; preds = %for.body
  %conv = zext i8 %0 to i64
  %8 = load i64, ptr %length, align 8, !tbaa !27
  %cmp4 = icmp ult i64 %8, %conv
  br i1 %cmp4, label %if.then6, label %for.cond9.preheader

for.cond9.preheader:                              ; preds = %if.else
  %arrayidx11 = getelementptr inbounds nuw i8, ptr %in, i64 %add58
  %9 = load i8, ptr %arrayidx11, align 1, !tbaa !32
  %cmp1354.not = icmp eq i8 %9, 0
  br i1 %cmp1354.not, label %for.inc23, label %for.body16

if.then6:                                         ; preds = %if.else
  %10 = load i32, ptr @errors, align 4, !tbaa !4
  %inc = add nsw i32 %10, 1
  store i32 %inc, ptr @errors, align 4, !tbaa !4
  %conv7 = trunc i64 %i.057 to i32
  tail call void @report(ptr noundef nonnull @.str, i32 noundef %conv7) #19
  br label %for.inc23

for.body16:                                       ; preds = %for.cond9.preheader, %append.exit52
  %k.055 = phi i32 [ %inc21, %append.exit52 ], [ 0, %for.cond9.preheader ]
  %11 = load ptr, ptr %out, align 8, !tbaa !31
  %12 = load i64, ptr %length, align 8, !tbaa !27
  %13 = load i8, ptr %arrayidx, align 1, !tbaa !32
  %conv19 = zext i8 %13 to i64
  %sub = sub i64 %12, %conv19
  %arrayidx20 = getelementptr inbounds nuw i8, ptr %11, i64 %sub
  %14 = load i8, ptr %arrayidx20, align 1, !tbaa !32
  %15 = load i64, ptr %room.i43, align 8, !tbaa !30
  %cmp.i44 = icmp eq i64 %12, %15
  br i1 %cmp.i44, label %if.then.i47, label %append.exit52

if.then.i47:                                      ; preds = %for.body16
  %mul.i48 = shl i64 %15, 1
  %add.i49 = add i64 %mul.i48, 8
  store i64 %add.i49, ptr %room.i43, align 8, !tbaa !30
  %call.i50 = tail call ptr @realloc(ptr noundef %11, i64 noundef %add.i49) #18
  store ptr %call.i50, ptr %out, align 8, !tbaa !31
  %16 = load i64, ptr @allocations, align 8, !tbaa !8
  %inc.i51 = add nsw i64 %16, 1
  store i64 %inc.i51, ptr @allocations, align 8, !tbaa !8
  br label %append.exit52

append.exit52:                                    ; preds = %for.body16, %if.then.i47
  %17 = load ptr, ptr %out, align 8, !tbaa !31
  %18 = load i64, ptr %length, align 8, !tbaa !27
  %inc7.i45 = add i64 %18, 1
  store i64 %inc7.i45, ptr %length, align 8, !tbaa !27
  %arrayidx.i46 = getelementptr inbounds nuw i8, ptr %17, i64 %18
  store i8 %14, ptr %arrayidx.i46, align 1, !tbaa !32
  %inc21 = add nuw nsw i32 %k.055, 1
  %19 = load i8, ptr %arrayidx11, align 1, !tbaa !32
  %conv12 = zext i8 %19 to i32
  %cmp13 = icmp samesign ult i32 %inc21, %conv12
  br i1 %cmp13, label %for.body16, label %for.inc23, !llvm.loop !48

for.inc23:                                        ; preds = %append.exit52, %for.cond9.preheader, %append.exit, %if.then6
  %add24 = add i64 %i.057, 2
  %add = or disjoint i64 %add24, 1
  %cmp = icmp ult i64 %add, %n
  br i1 %cmp, label %for.body, label %for.cond.cleanup, !llvm.loop !49
}

declare void @report(ptr noundef, i32 noundef) local_unnamed_addr #15

; Function Attrs: nounwind memory(readwrite, target_mem0: none, target_mem1: none) uwtable
define dso_local void @shortest_paths(ptr noundef readonly captures(none) %g, i32 noundef %start, ptr noundef captures(none) %distance, ptr noundef writeonly captures(none) %parent) local_unnamed_addr #9 {
entry:
  %0 = load i32, ptr %g, align 8, !tbaa !50
  %conv = sext i32 %0 to i64
  %call = tail call noalias ptr @calloc(i64 noundef %conv, i64 noundef 1) #17
  %cmp118 = icmp sgt i32 %0, 0
  br i1 %cmp118, label %for.body, label %for.cond.cleanup

for.cond.cleanup:                                 ; preds = %for.body, %entry
  %idxprom5 = sext i32 %start to i64
  %arrayidx6 = getelementptr inbounds i32, ptr %distance, i64 %idxprom5
  store i32 0, ptr %arrayidx6, align 4, !tbaa !4
  %first = getelementptr inbounds nuw i8, ptr %g, i64 8
  %weight = getelementptr inbounds nuw i8, ptr %g, i64 24
  %target = getelementptr inbounds nuw i8, ptr %g, i64 16
  br label %for.cond7

for.body:                                         ; preds = %entry, %for.body
  %indvars.iv = phi i64 [ %indvars.iv.next, %for.body ], [ 0, %entry ]
  %arrayidx = getelementptr inbounds nuw i32, ptr %distance, i64 %indvars.iv
  store i32 1073741824, ptr %arrayidx, align 4, !tbaa !4
  %arrayidx4 = getelementptr inbounds nuw i32, ptr %parent, i64 %indvars.iv
  store i32 -1, ptr %arrayidx4, align 4, !tbaa !4
  %indvars.iv.next = add nuw nsw i64 %indvars.iv, 1
  %1 = load i32, ptr %g, align 8, !tbaa !50
  %2 = sext i32 %1 to i64
  %cmp = icmp slt i64 %indvars.iv.next, %2
  br i1 %cmp, label %for.body, label %for.cond.cleanup, !llvm.loop !52

for.cond7:                                        ; preds = %for.cond7.backedge, %for.cond.cleanup
  %3 = load i32, ptr %g, align 8, !tbaa !50
  %cmp11123 = icmp sgt i32 %3, 0
  br i1 %cmp11123, label %for.body14.preheader, label %for.cond.cleanup13

for.body14.preheader:                             ; preds = %for.cond7
  %comparisons.promoted = load i64, ptr @comparisons, align 8
  %wide.trip.count = zext nneg i32 %3 to i64
  br label %for.body14

for.cond.cleanup13:                               ; preds = %for.inc26, %for.cond7
  %best.0.lcssa = phi i32 [ -1, %for.cond7 ], [ %best.1, %for.inc26 ]
  %cmp29 = icmp sgt i32 %best.0.lcssa, -1
  br i1 %cmp29, label %if.end32, label %for.end77

for.body14:                                       ; preds = %for.body14.preheader, %for.inc26
  %indvars.iv130 = phi i64 [ 0, %for.body14.preheader ], [ %indvars.iv.next131, %for.inc26 ]
  %best.0125 = phi i32 [ -1, %for.body14.preheader ], [ %best.1, %for.inc26 ]
  %inc19122124 = phi i64 [ %comparisons.promoted, %for.body14.preheader ], [ %inc19120, %for.inc26 ]
  %arrayidx16 = getelementptr inbounds nuw i8, ptr %call, i64 %indvars.iv130
  %4 = load i8, ptr %arrayidx16, align 1, !tbaa !32
  %tobool.not = icmp eq i8 %4, 0
  br i1 %tobool.not, label %land.lhs.true, label %for.inc26

land.lhs.true:                                    ; preds = %for.body14
  %cmp17 = icmp slt i32 %best.0125, 0
  %5 = trunc nuw nsw i64 %indvars.iv130 to i32
  br i1 %cmp17, label %for.inc26, label %lor.lhs.false

lor.lhs.false:                                    ; preds = %land.lhs.true
  %inc19 = add nsw i64 %inc19122124, 1
  store i64 %inc19, ptr @comparisons, align 8, !tbaa !8
  %arrayidx21 = getelementptr inbounds nuw i32, ptr %distance, i64 %indvars.iv130
  %6 = load i32, ptr %arrayidx21, align 4, !tbaa !4
  %idxprom22 = zext nneg i32 %best.0125 to i64
  %arrayidx23 = getelementptr inbounds nuw i32, ptr %distance, i64 %idxprom22
  %7 = load i32, ptr %arrayidx23, align 4, !tbaa !4
  %cmp24 = icmp slt i32 %6, %7
  %8 = trunc nuw nsw i64 %indvars.iv130 to i32
  %spec.select = select i1 %cmp24, i32 %8, i32 %best.0125
  br label %for.inc26

for.inc26:                                        ; preds = %lor.lhs.false, %land.lhs.true, %for.body14
  %inc19120 = phi i64 [ %inc19122124, %for.body14 ], [ %inc19, %lor.lhs.false ], [ %inc19122124, %land.lhs.true ]
  %best.1 = phi i32 [ %best.0125, %for.body14 ], [ %spec.select, %lor.lhs.false ], [ %5, %land.lhs.true ]
  %indvars.iv.next131 = add nuw nsw i64 %indvars.iv130, 1
  %exitcond.not = icmp eq i64 %indvars.iv.next131, %wide.trip.count
  br i1 %exitcond.not, label %for.cond.cleanup13, label %for.body14, !llvm.loop !53

if.end32:                                         ; preds = %for.cond.cleanup13
  %idxprom33 = zext nneg i32 %best.0.lcssa to i64
  %arrayidx34 = getelementptr inbounds nuw i8, ptr %call, i64 %idxprom33
  store i8 1, ptr %arrayidx34, align 1, !tbaa !32
  %9 = load ptr, ptr %first, align 8, !tbaa !54
  %arrayidx36 = getelementptr inbounds nuw i32, ptr %9, i64 %idxprom33
  %10 = load i32, ptr %arrayidx36, align 4, !tbaa !4
  %arrayidx40 = getelementptr inbounds nuw i8, ptr %arrayidx36, i64 4
  %11 = load i32, ptr %arrayidx40, align 4, !tbaa !4
  %cmp41127 = icmp slt i32 %10, %11
  br i1 %cmp41127, label %for.body44.lr.ph, label %for.cond7.backedge

for.cond7.backedge:                               ; preds = %for.inc74, %if.end32
  br label %for.cond7

for.body44.lr.ph:                                 ; preds = %if.end32
  %arrayidx46 = getelementptr inbounds nuw i32, ptr %distance, i64 %idxprom33
  %12 = load ptr, ptr %weight, align 8, !tbaa !55
  %13 = load ptr, ptr %target, align 8, !tbaa !56
  %14 = sext i32 %10 to i64
  br label %for.body44

for.body44:                                       ; preds = %for.body44.lr.ph, %for.inc74
  %indvars.iv133 = phi i64 [ %14, %for.body44.lr.ph ], [ %indvars.iv.next134, %for.inc74 ]
  %15 = load i32, ptr %arrayidx46, align 4, !tbaa !4
  %arrayidx48 = getelementptr inbounds i32, ptr %12, i64 %indvars.iv133
  %16 = load i32, ptr %arrayidx48, align 4, !tbaa !4
  %add49 = add nsw i32 %16, %15
  %arrayidx51 = getelementptr inbounds i32, ptr %13, i64 %indvars.iv133
  %17 = load i32, ptr %arrayidx51, align 4, !tbaa !4
  %idxprom52 = sext i32 %17 to i64
  %arrayidx53 = getelementptr inbounds i32, ptr %distance, i64 %idxprom52
  %18 = load i32, ptr %arrayidx53, align 4, !tbaa !4
  %cmp54 = icmp slt i32 %add49, %18
  br i1 %cmp54, label %if.then56, label %for.inc74

if.then56:                                        ; preds = %for.body44
  store i32 %add49, ptr %arrayidx53, align 4, !tbaa !4
  %19 = load i32, ptr %arrayidx51, align 4, !tbaa !4
  %idxprom71 = sext i32 %19 to i64
  %arrayidx72 = getelementptr inbounds i32, ptr %parent, i64 %idxprom71
  store i32 %best.0.lcssa, ptr %arrayidx72, align 4, !tbaa !4
  br label %for.inc74

for.inc74:                                        ; preds = %for.body44, %if.then56
  %indvars.iv.next134 = add nsw i64 %indvars.iv133, 1
  %20 = load i32, ptr %arrayidx40, align 4, !tbaa !4
  %21 = sext i32 %20 to i64
  %cmp41 = icmp slt i64 %indvars.iv.next134, %21
  br i1 %cmp41, label %for.body44, label %for.cond7.backedge, !llvm.loop !57

for.end77:                                        ; preds = %for.cond.cleanup13
  tail call void @free(ptr noundef %call) #19
  ret void
}

; Function Attrs: nofree norecurse nosync nounwind memory(argmem: readwrite) uwtable
define dso_local void @attract(ptr noundef captures(address) %bodies, i32 noundef %n, double noundef %dt) local_unnamed_addr #4 {
entry:
  %idx.ext = sext i32 %n to i64
  %add.ptr.idx = mul nsw i64 %idx.ext, 40
  %add.ptr = getelementptr inbounds i8, ptr %bodies, i64 %add.ptr.idx
  %cmp93 = icmp sgt i32 %n, 0
  br i1 %cmp93, label %for.body, label %for.cond32.preheader

for.cond.loopexit:                                ; preds = %for.body7, %for.body
  %cmp = icmp ult ptr %add.ptr1, %add.ptr
  br i1 %cmp, label %for.body, label %for.cond32.preheader, !llvm.loop !58

for.cond32.preheader:                             ; preds = %for.cond.loopexit, %entry
  %cmp3395 = icmp sgt i32 %n, 0
  br i1 %cmp3395, label %for.body35.preheader, label %for.cond.cleanup34

for.body35.preheader:                             ; preds = %for.cond32.preheader
  %wide.trip.count = zext nneg i32 %n to i64
  br label %for.body35

for.body:                                         ; preds = %entry, %for.cond.loopexit
  %a.094 = phi ptr [ %add.ptr1, %for.cond.loopexit ], [ %bodies, %entry ]
  %add.ptr1 = getelementptr inbounds nuw i8, ptr %a.094, i64 40
  %cmp591 = icmp ult ptr %add.ptr1, %add.ptr
  br i1 %cmp591, label %for.body7.lr.ph, label %for.cond.loopexit

for.body7.lr.ph:                                  ; preds = %for.body
  %0 = load double, ptr %a.094, align 8, !tbaa !59
  %y9 = getelementptr inbounds nuw i8, ptr %a.094, i64 8
  %1 = load double, ptr %y9, align 8, !tbaa !61
  %vx = getelementptr inbounds nuw i8, ptr %a.094, i64 16
  %vy = getelementptr inbounds nuw i8, ptr %a.094, i64 24
  %mass19 = getelementptr inbounds nuw i8, ptr %a.094, i64 32
  %2 = load double, ptr %mass19, align 8, !tbaa !62
  br label %for.body7

for.body7:                                        ; preds = %for.body7.lr.ph, %for.body7
  %b.092 = phi ptr [ %add.ptr1, %for.body7.lr.ph ], [ %incdec.ptr, %for.body7 ]
  %3 = load double, ptr %b.092, align 8, !tbaa !59
  %sub = fsub double %3, %0
  %y = getelementptr inbounds nuw i8, ptr %b.092, i64 8
  %4 = load double, ptr %y, align 8, !tbaa !61
  %sub10 = fsub double %4, %1
  %mul = fmul double %sub, %sub
  %mul11 = fmul double %sub10, %sub10
  %add = fadd double %mul, %mul11
  %div = fdiv double %dt, %add
  %mass = getelementptr inbounds nuw i8, ptr %b.092, i64 32
  %5 = load double, ptr %mass, align 8, !tbaa !62
  %mul12 = fmul double %sub, %5
  %mul13 = fmul double %mul12, %div
  %6 = load double, ptr %vx, align 8, !tbaa !63
  %add14 = fadd double %6, %mul13
  store double %add14, ptr %vx, align 8, !tbaa !63
  %mul16 = fmul double %sub10, %5
  %mul17 = fmul double %mul16, %div
  %7 = load double, ptr %vy, align 8, !tbaa !64
  %add18 = fadd double %7, %mul17
  store double %add18, ptr %vy, align 8, !tbaa !64
  %mul20 = fmul double %sub, %2
  %mul21 = fmul double %div, %mul20
  %vx22 = getelementptr inbounds nuw i8, ptr %b.092, i64 16
  %8 = load double, ptr %vx22, align 8, !tbaa !63
  %sub23 = fsub double %8, %mul21
  store double %sub23, ptr %vx22, align 8, !tbaa !63
  %mul25 = fmul double %sub10, %2
  %mul26 = fmul double %div, %mul25
  %vy27 = getelementptr inbounds nuw i8, ptr %b.092, i64 24
  %9 = load double, ptr %vy27, align 8, !tbaa !64
  %sub28 = fsub double %9, %mul26
  store double %sub28, ptr %vy27, align 8, !tbaa !64
  %incdec.ptr = getelementptr inbounds nuw i8, ptr %b.092, i64 40
  %cmp5 = icmp ult ptr %incdec.ptr, %add.ptr
  br i1 %cmp5, label %for.body7, label %for.cond.loopexit, !llvm.loop !65

for.cond.cleanup34:                               ; preds = %for.body35, %for.cond32.preheader
  ret void

for.body35:                                       ; preds = %for.body35.preheader, %for.body35
  %indvars.iv = phi i64 [ 0, %for.body35.preheader ], [ %indvars.iv.next, %for.body35 ]
  %arrayidx = getelementptr inbounds nuw %struct.body, ptr %bodies, i64 %indvars.iv
  %vx36 = getelementptr inbounds nuw i8, ptr %arrayidx, i64 16
  %10 = load double, ptr %vx36, align 8, !tbaa !63
  %mul37 = fmul double %dt, %10
  %11 = load double, ptr %arrayidx, align 8, !tbaa !59
  %add41 = fadd double %11, %mul37
  store double %add41, ptr %arrayidx, align 8, !tbaa !59
  %vy44 = getelementptr inbounds nuw i8, ptr %arrayidx, i64 24
  %12 = load double, ptr %vy44, align 8, !tbaa !64
  %mul45 = fmul double %dt, %12
  %y48 = getelementptr inbounds nuw i8, ptr %arrayidx, i64 8
  %13 = load double, ptr %y48, align 8, !tbaa !61
  %add49 = fadd double %13, %mul45
  store double %add49, ptr %y48, align 8, !tbaa !61
  %indvars.iv.next = add nuw nsw i64 %indvars.iv, 1
  %exitcond.not = icmp eq i64 %indvars.iv.next, %wide.trip.count
  br i1 %exitcond.not, label %for.cond.cleanup34, label %for.body35, !llvm.loop !66
}

; Function Attrs: nounwind uwtable
define dso_local void @scan(ptr noundef captures(none) %text, ptr noundef captures(none) %word, ptr noundef captures(none) %names) local_unnamed_addr #14 {
entry:
  %0 = load ptr, ptr %text, align 8, !tbaa !44
  %incdec.ptr67 = getelementptr inbounds nuw i8, ptr %0, i64 1
  store ptr %incdec.ptr67, ptr %text, align 8, !tbaa !44
  %1 = load i8, ptr %0, align 1, !tbaa !32
  %tobool.not68 = icmp eq i8 %1, 0
  br i1 %tobool.not68, label %for.cond.cleanup, label %for.body.lr.ph

for.body.lr.ph:                                   ; preds = %entry
  %length = getelementptr inbounds nuw i8, ptr %word, i64 8
  %room.i57 = getelementptr inbounds nuw i8, ptr %word, i64 16
  %length.i = getelementptr inbounds nuw i8, ptr %word, i64 8
  %room.i = getelementptr inbounds nuw i8, ptr %word, i64 16
  br label %for.body

for.cond.cleanup:                                 ; preds = %for.inc, %entry
  ret void

for.body:                                         ; preds = %for.body.lr.ph, %for.inc
  %2 = phi i8 [ %1, %for.body.lr.ph ], [ %27, %for.inc ]
  %3 = add i8 %2, -97
  %or.cond = icmp ult i8 %3, 26
  br i1 %or.cond, label %if.then, label %if.end

if.then:                                          ; preds = %for.body
  %4 = load i64, ptr %length.i, align 8, !tbaa !27
  %5 = load i64, ptr %room.i, align 8, !tbaa !30
  %cmp.i = icmp eq i64 %4, %5
  br i1 %cmp.i, label %if.then.i, label %append.exit

if.then.i:                                        ; preds = %if.then
  %mul.i = shl i64 %5, 1
  %add.i = add i64 %mul.i, 8
  store i64 %add.i, ptr %room.i, align 8, !tbaa !30
  %6 = load ptr, ptr %word, align 8, !tbaa !31
  %call.i = tail call ptr @realloc(ptr noundef %6, i64 noundef %add.i) #18
  store ptr %call.i, ptr %word, align 8, !tbaa !31
  %7 = load i64, ptr @allocations, align 8, !tbaa !8
  %inc.i = add nsw i64 %7, 1
  store i64 %inc.i, ptr @allocations, align 8, !tbaa !8
  br label %append.exit

append.exit:                                      ; preds = %if.then, %if.then.i
  %8 = load ptr, ptr %word, align 8, !tbaa !31
  %9 = load i64, ptr %length.i, align 8, !tbaa !27
  %inc7.i = add i64 %9, 1
  store i64 %inc7.i, ptr %length.i, align 8, !tbaa !27
  %arrayidx.i = getelementptr inbounds nuw i8, ptr %8, i64 %9
  store i8 %2, ptr %arrayidx.i, align 1, !tbaa !32
  br label %for.inc

if.end:                                           ; preds = %for.body
  %10 = load i64, ptr %length, align 8, !tbaa !27
  %tobool5.not = icmp eq i64 %10, 0
  br i1 %tobool5.not, label %if.end8, label %if.then6

if.then6:                                         ; preds = %if.end
  %11 = load i64, ptr %room.i57, align 8, !tbaa !30
  %cmp.i58 = icmp eq i64 %10, %11
  br i1 %cmp.i58, label %if.then.i61, label %append.exit66

if.then.i61:                                      ; preds = %if.then6
  %mul.i62 = shl i64 %11, 1
  %add.i63 = add i64 %mul.i62, 8
  store i64 %add.i63, ptr %room.i57, align 8, !tbaa !30
  %12 = load ptr, ptr %word, align 8, !tbaa !31
  %call.i64 = tail call ptr @realloc(ptr noundef %12, i64 noundef %add.i63) #18
  store ptr %call.i64, ptr %word, align 8, !tbaa !31
  %13 = load i64, ptr @allocations, align 8, !tbaa !8
  %inc.i65 = add nsw i64 %13, 1
  store i64 %inc.i65, ptr @allocations, align 8, !tbaa !8
  br label %append.exit66

append.exit66:                                    ; preds = %if.then6, %if.then.i61
  %14 = load ptr, ptr %word, align 8, !tbaa !31
  %15 = load i64, ptr %length, align 8, !tbaa !27
  %inc7.i59 = add i64 %15, 1
  store i64 %inc7.i59, ptr %length, align 8, !tbaa !27
  %arrayidx.i60 = getelementptr inbounds nuw i8, ptr %14, i64 %15
  store i8 0, ptr %arrayidx.i60, align 1, !tbaa !32
  %16 = load ptr, ptr %word, align 8, !tbaa !31
  %call = tail call noalias ptr @strdup(ptr noundef %16) #19
  %17 = load i32, ptr @line, align 4, !tbaa !4
  tail call void @table_put(ptr noundef %names, ptr noundef %call, i32 noundef %17)
  store i64 0, ptr %length, align 8, !tbaa !27
  br label %if.end8

if.end8:                                          ; preds = %append.exit66, %if.end
  switch i8 %2, label %for.inc [
    i8 10, label %if.then12
    i8 40, label %if.then16
    i8 41, label %land.lhs.true22
    i8 35, label %while.cond.preheader
  ]

if.then12:                                        ; preds = %if.end8
  %18 = load i32, ptr @line, align 4, !tbaa !4
  %inc = add nsw i32 %18, 1
  store i32 %inc, ptr @line, align 4, !tbaa !4
  store i32 0, ptr @column, align 4, !tbaa !4
  br label %for.inc

if.then16:                                        ; preds = %if.end8
  %19 = load i32, ptr @depth, align 4, !tbaa !4
  %inc17 = add nsw i32 %19, 1
  store i32 %inc17, ptr @depth, align 4, !tbaa !4
  br label %for.inc

land.lhs.true22:                                  ; preds = %if.end8
  %20 = load i32, ptr @depth, align 4, !tbaa !4
  %dec = add nsw i32 %20, -1
  store i32 %dec, ptr @depth, align 4, !tbaa !4
  %cmp23 = icmp slt i32 %20, 1
  br i1 %cmp23, label %if.then25, label %for.inc

if.then25:                                        ; preds = %land.lhs.true22
  %21 = load i32, ptr @errors, align 4, !tbaa !4
  %inc26 = add nsw i32 %21, 1
  store i32 %inc26, ptr @errors, align 4, !tbaa !4
  store i32 0, ptr @depth, align 4, !tbaa !4
  %22 = load i32, ptr @line, align 4, !tbaa !4
  tail call void @report(ptr noundef nonnull @.str.1, i32 noundef %22) #19
  br label %for.inc

while.cond.preheader:                             ; preds = %if.end8
  %text.promoted = load ptr, ptr %text, align 8, !tbaa !44
  br label %while.cond

while.cond:                                       ; preds = %while.cond.preheader, %while.body
  %23 = phi ptr [ %text.promoted, %while.cond.preheader ], [ %incdec.ptr37, %while.body ]
  %24 = load i8, ptr %23, align 1, !tbaa !32
  switch i8 %24, label %while.body [
    i8 0, label %for.inc
    i8 10, label %for.inc
  ]

while.body:                                       ; preds = %while.cond
  %incdec.ptr37 = getelementptr inbounds nuw i8, ptr %23, i64 1
  store ptr %incdec.ptr37, ptr %text, align 8, !tbaa !44
  br label %while.cond, !llvm.loop !67

for.inc:                                          ; preds = %while.cond, %while.cond, %land.lhs.true22, %if.end8, %if.then12, %if.then25, %if.then16, %append.exit
  %25 = load i32, ptr @column, align 4, !tbaa !4
  %inc42 = add nsw i32 %25, 1
  store i32 %inc42, ptr @column, align 4, !tbaa !4
  %26 = load ptr, ptr %text, align 8, !tbaa !44
  %incdec.ptr = getelementptr inbounds nuw i8, ptr %26, i64 1
  store ptr %incdec.ptr, ptr %text, align 8, !tbaa !44
  %27 = load i8, ptr %26, align 1, !tbaa !32
  %tobool.not = icmp eq i8 %27, 0
  br i1 %tobool.not, label %for.cond.cleanup, label %for.body, !llvm.loop !68
}

; Function Attrs: mustprogress nofree nounwind willreturn memory(argmem: readwrite, inaccessiblemem: readwrite)
declare noalias ptr @strdup(ptr noundef readonly captures(none)) local_unnamed_addr #16

; Function Attrs: nounwind uwtable
define dso_local i32 @execute(ptr noundef captures(none) %m, ptr noundef captures(none) %out, ptr noundef captures(none) %heap) local_unnamed_addr #14 {
entry:
  %top1 = getelementptr inbounds nuw i8, ptr %m, i64 320
  %code = getelementptr inbounds nuw i8, ptr %m, i64 328
  %at = getelementptr inbounds nuw i8, ptr %m, i64 324
  %slots66 = getelementptr inbounds nuw i8, ptr %m, i64 256
  %slots64 = getelementptr inbounds nuw i8, ptr %m, i64 256
  %length.i = getelementptr inbounds nuw i8, ptr %out, i64 8
  %room.i = getelementptr inbounds nuw i8, ptr %out, i64 16
  %slots32 = getelementptr inbounds nuw i8, ptr %m, i64 256
  %slots = getelementptr inbounds nuw i8, ptr %m, i64 256
  %steps = getelementptr inbounds nuw i8, ptr %m, i64 336
  br label %for.cond

for.cond:                                         ; preds = %for.inc, %entry
  %retval.0 = phi i32 [ undef, %entry ], [ %retval.1, %for.inc ]
  %0 = load i32, ptr %top1, align 8, !tbaa !69
  %idxprom = sext i32 %0 to i64
  %arrayidx = getelementptr inbounds i32, ptr %m, i64 %idxprom
  %1 = load ptr, ptr %code, align 8, !tbaa !71
  %2 = load i32, ptr %at, align 4, !tbaa !72
  %inc = add nsw i32 %2, 1
  store i32 %inc, ptr %at, align 4, !tbaa !72
  %idxprom2 = sext i32 %2 to i64
  %arrayidx3 = getelementptr inbounds i8, ptr %1, i64 %idxprom2
  %3 = load i8, ptr %arrayidx3, align 1, !tbaa !32
  switch i8 %3, label %sw.default [
    i8 0, label %sw.bb
    i8 1, label %sw.bb4
    i8 2, label %sw.bb14
    i8 3, label %sw.bb18
    i8 4, label %sw.bb19
    i8 5, label %sw.bb31
    i8 6, label %sw.bb44
    i8 7, label %sw.bb55
    i8 8, label %sw.bb59
    i8 9, label %for.cond1.preheader.i
    i8 10, label %sw.bb65
  ]

sw.bb:                                            ; preds = %for.cond
  %4 = load i32, ptr %arrayidx, align 4, !tbaa !4
  br label %cleanup

sw.bb4:                                           ; preds = %for.cond
  %inc7 = add nsw i32 %2, 2
  store i32 %inc7, ptr %at, align 4, !tbaa !72
  %idxprom8 = sext i32 %inc to i64
  %arrayidx9 = getelementptr inbounds i8, ptr %1, i64 %idxprom8
  %5 = load i8, ptr %arrayidx9, align 1, !tbaa !32
  %conv10 = zext i8 %5 to i32
  %arrayidx11 = getelementptr inbounds nuw i8, ptr %arrayidx, i64 4
  store i32 %conv10, ptr %arrayidx11, align 4, !tbaa !4
  %6 = load i32, ptr %top1, align 8, !tbaa !69
  %inc13 = add nsw i32 %6, 1
  store i32 %inc13, ptr %top1, align 8, !tbaa !69
  br label %cleanup

sw.bb14:                                          ; preds = %for.cond
  %7 = load i32, ptr %arrayidx, align 4, !tbaa !4
  %arrayidx16 = getelementptr inbounds i8, ptr %arrayidx, i64 -4
  %8 = load i32, ptr %arrayidx16, align 4, !tbaa !4
  %add = add nsw i32 %8, %7
  store i32 %add, ptr %arrayidx16, align 4, !tbaa !4
  %9 = load i32, ptr %top1, align 8, !tbaa !69
  %dec = add nsw i32 %9, -1
  store i32 %dec, ptr %top1, align 8, !tbaa !69
  br label %cleanup

sw.bb18:                                          ; preds = %for.cond
  %add.ptr = getelementptr inbounds i8, ptr %arrayidx, i64 -4
  %10 = load i32, ptr %arrayidx, align 4, !tbaa !4
  %11 = load i32, ptr %add.ptr, align 4, !tbaa !4
  store i32 %11, ptr %arrayidx, align 4, !tbaa !4
  store i32 %10, ptr %add.ptr, align 4, !tbaa !4
  %12 = load i64, ptr @swaps, align 8, !tbaa !8
  %inc.i = add nsw i64 %12, 1
  store i64 %inc.i, ptr @swaps, align 8, !tbaa !8
  br label %cleanup

sw.bb19:                                          ; preds = %for.cond
  %inc22 = add nsw i32 %2, 2
  store i32 %inc22, ptr %at, align 4, !tbaa !72
  %idxprom23 = sext i32 %inc to i64
  %arrayidx24 = getelementptr inbounds i8, ptr %1, i64 %idxprom23
  %13 = load i8, ptr %arrayidx24, align 1, !tbaa !32
  %14 = and i8 %13, 15
  %idxprom26 = zext nneg i8 %14 to i64
  %arrayidx27 = getelementptr inbounds nuw i32, ptr %slots, i64 %idxprom26
  %15 = load i32, ptr %arrayidx27, align 4, !tbaa !4
  %arrayidx28 = getelementptr inbounds nuw i8, ptr %arrayidx, i64 4
  store i32 %15, ptr %arrayidx28, align 4, !tbaa !4
  %16 = load i32, ptr %top1, align 8, !tbaa !69
  %inc30 = add nsw i32 %16, 1
  store i32 %inc30, ptr %top1, align 8, !tbaa !69
  br label %cleanup

sw.bb31:                                          ; preds = %for.cond
  %17 = load i32, ptr %arrayidx, align 4, !tbaa !4
  %inc35 = add nsw i32 %2, 2
  store i32 %inc35, ptr %at, align 4, !tbaa !72
  %idxprom36 = sext i32 %inc to i64
  %arrayidx37 = getelementptr inbounds i8, ptr %1, i64 %idxprom36
  %18 = load i8, ptr %arrayidx37, align 1, !tbaa !32
  %19 = and i8 %18, 15
  %idxprom40 = zext nneg i8 %19 to i64
  %arrayidx41 = getelementptr inbounds nuw i32, ptr %slots32, i64 %idxprom40
  store i32 %17, ptr %arrayidx41, align 4, !tbaa !4
  %dec43 = add nsw i32 %0, -1
  store i32 %dec43, ptr %top1, align 8, !tbaa !69
  br label %cleanup

sw.bb44:                                          ; preds = %for.cond
  %20 = load i32, ptr %arrayidx, align 4, !tbaa !4
  %tobool.not = icmp eq i32 %20, 0
  br i1 %tobool.not, label %cond.false, label %cond.true

cond.true:                                        ; preds = %sw.bb44
  %idxprom47 = sext i32 %inc to i64
  %arrayidx48 = getelementptr inbounds i8, ptr %1, i64 %idxprom47
  %21 = load i8, ptr %arrayidx48, align 1, !tbaa !32
  %conv49 = zext i8 %21 to i32
  br label %cond.end

cond.false:                                       ; preds = %sw.bb44
  %add51 = add nsw i32 %2, 2
  br label %cond.end

cond.end:                                         ; preds = %cond.false, %cond.true
  %cond = phi i32 [ %conv49, %cond.true ], [ %add51, %cond.false ]
  store i32 %cond, ptr %at, align 4, !tbaa !72
  %dec54 = add nsw i32 %0, -1
  store i32 %dec54, ptr %top1, align 8, !tbaa !69
  br label %cleanup

sw.bb55:                                          ; preds = %for.cond
  %22 = load i32, ptr %arrayidx, align 4, !tbaa !4
  %conv56 = trunc i32 %22 to i8
  %23 = load i64, ptr %length.i, align 8, !tbaa !27
  %24 = load i64, ptr %room.i, align 8, !tbaa !30
  %cmp.i = icmp eq i64 %23, %24
  br i1 %cmp.i, label %if.then.i, label %append.exit

if.then.i:                                        ; preds = %sw.bb55
  %mul.i = shl i64 %24, 1
  %add.i = add i64 %mul.i, 8
  store i64 %add.i, ptr %room.i, align 8, !tbaa !30
  %25 = load ptr, ptr %out, align 8, !tbaa !31
  %call.i = tail call ptr @realloc(ptr noundef %25, i64 noundef %add.i) #18
  store ptr %call.i, ptr %out, align 8, !tbaa !31
  %26 = load i64, ptr @allocations, align 8, !tbaa !8
  %inc.i110 = add nsw i64 %26, 1
  store i64 %inc.i110, ptr @allocations, align 8, !tbaa !8
  br label %append.exit

append.exit:                                      ; preds = %sw.bb55, %if.then.i
  %27 = load ptr, ptr %out, align 8, !tbaa !31
  %28 = load i64, ptr %length.i, align 8, !tbaa !27
  %inc7.i = add i64 %28, 1
  store i64 %inc7.i, ptr %length.i, align 8, !tbaa !27
  %arrayidx.i = getelementptr inbounds nuw i8, ptr %27, i64 %28
  store i8 %conv56, ptr %arrayidx.i, align 1, !tbaa !32
  %29 = load i32, ptr %top1, align 8, !tbaa !69
  %dec58 = add nsw i32 %29, -1
  store i32 %dec58, ptr %top1, align 8, !tbaa !69
  br label %cleanup

sw.bb59:                                          ; preds = %for.cond
  %arrayidx60 = getelementptr inbounds i8, ptr %arrayidx, i64 -4
  %30 = load i32, ptr %arrayidx60, align 4, !tbaa !4
  %31 = load i32, ptr %arrayidx, align 4, !tbaa !4
  %32 = load ptr, ptr %heap, align 8, !tbaa !20
  %tobool.not20.i = icmp eq ptr %32, null
  br i1 %tobool.not20.i, label %if.then.i111, label %land.rhs.i.preheader

land.rhs.i.preheader:                             ; preds = %sw.bb59
  %33 = load i32, ptr %32, align 8, !tbaa !23
  %cmp.not.i125 = icmp eq i32 %33, %30
  br i1 %cmp.not.i125, label %tree_put.exit, label %while.body.i

land.rhs.i:                                       ; preds = %while.body.i
  %34 = load i32, ptr %37, align 8, !tbaa !23
  %cmp.not.i = icmp eq i32 %34, %30
  br i1 %cmp.not.i, label %tree_put.exit.loopexit, label %while.body.i, !llvm.loop !25

while.body.i:                                     ; preds = %land.rhs.i.preheader, %land.rhs.i
  %35 = phi i32 [ %34, %land.rhs.i ], [ %33, %land.rhs.i.preheader ]
  %36 = phi ptr [ %37, %land.rhs.i ], [ %32, %land.rhs.i.preheader ]
  %cmp3.i = icmp slt i32 %30, %35
  %cond.v.i = select i1 %cmp3.i, i64 8, i64 16
  %cond.i = getelementptr inbounds nuw i8, ptr %36, i64 %cond.v.i
  %37 = load ptr, ptr %cond.i, align 8, !tbaa !20
  %tobool.not.i = icmp eq ptr %37, null
  br i1 %tobool.not.i, label %if.then.i111.loopexit, label %land.rhs.i, !llvm.loop !25

if.then.i111.loopexit:                            ; preds = %while.body.i
  %cond.i.le137 = getelementptr inbounds nuw i8, ptr %36, i64 %cond.v.i
  br label %if.then.i111

if.then.i111:                                     ; preds = %if.then.i111.loopexit, %sw.bb59
  %at.addr.0.lcssa.i = phi ptr [ %heap, %sw.bb59 ], [ %cond.i.le137, %if.then.i111.loopexit ]
  %call.i112 = tail call noalias dereferenceable_or_null(24) ptr @calloc(i64 noundef 1, i64 noundef 24) #17
  store ptr %call.i112, ptr %at.addr.0.lcssa.i, align 8, !tbaa !20
  %38 = load i64, ptr @allocations, align 8, !tbaa !8
  %inc.i113 = add nsw i64 %38, 1
  store i64 %inc.i113, ptr @allocations, align 8, !tbaa !8
  store i32 %30, ptr %call.i112, align 8, !tbaa !23
  br label %tree_put.exit

tree_put.exit.loopexit:                           ; preds = %land.rhs.i
  %cond.i.le = getelementptr inbounds nuw i8, ptr %36, i64 %cond.v.i
  br label %tree_put.exit

tree_put.exit:                                    ; preds = %tree_put.exit.loopexit, %land.rhs.i.preheader, %if.then.i111
  %at.addr.019.i = phi ptr [ %at.addr.0.lcssa.i, %if.then.i111 ], [ %heap, %land.rhs.i.preheader ], [ %cond.i.le, %tree_put.exit.loopexit ]
  %39 = load ptr, ptr %at.addr.019.i, align 8, !tbaa !20
  %value6.i = getelementptr inbounds nuw i8, ptr %39, i64 4
  store i32 %31, ptr %value6.i, align 4, !tbaa !26
  %sub = add nsw i32 %0, -2
  store i32 %sub, ptr %top1, align 8, !tbaa !69
  br label %cleanup

for.cond1.preheader.i:                            ; preds = %for.cond, %for.cond.cleanup6.i
  %indvars.iv.i = phi i64 [ %indvars.iv.next.i, %for.cond.cleanup6.i ], [ 1, %for.cond ]
  %indvars33.i = trunc i64 %indvars.iv.i to i32
  %comparisons.promoted.i = load i64, ptr @comparisons, align 8
  %swaps.promoted.i = load i64, ptr @swaps, align 8
  %40 = add i64 %comparisons.promoted.i, %indvars.iv.i
  br label %land.rhs.i114

land.rhs.i114:                                    ; preds = %for.body7.i, %for.cond1.preheader.i
  %j.030.i = phi i32 [ %indvars33.i, %for.cond1.preheader.i ], [ %dec.i, %for.body7.i ]
  %inc2629.i = phi i64 [ %comparisons.promoted.i, %for.cond1.preheader.i ], [ %inc.i115, %for.body7.i ]
  %inc.i2728.i = phi i64 [ %swaps.promoted.i, %for.cond1.preheader.i ], [ %inc.i.i, %for.body7.i ]
  %inc.i115 = add nsw i64 %inc2629.i, 1
  %idxprom.i = zext nneg i32 %j.030.i to i64
  %arrayidx.i116 = getelementptr inbounds nuw i32, ptr %slots64, i64 %idxprom.i
  %41 = load i32, ptr %arrayidx.i116, align 4, !tbaa !4
  %arrayidx4.i = getelementptr i8, ptr %arrayidx.i116, i64 -4
  %42 = load i32, ptr %arrayidx4.i, align 4, !tbaa !4
  %cmp5.i = icmp slt i32 %41, %42
  br i1 %cmp5.i, label %for.body7.i, label %for.cond.cleanup6.i

for.cond.cleanup6.i:                              ; preds = %for.body7.i, %land.rhs.i114
  %inc.lcssa.i = phi i64 [ %40, %for.body7.i ], [ %inc.i115, %land.rhs.i114 ]
  store i64 %inc.lcssa.i, ptr @comparisons, align 8, !tbaa !8
  %indvars.iv.next.i = add nuw nsw i64 %indvars.iv.i, 1
  %exitcond.not.i = icmp eq i64 %indvars.iv.next.i, 16
  br i1 %exitcond.not.i, label %cleanup, label %for.cond1.preheader.i, !llvm.loop !13

for.body7.i:                                      ; preds = %land.rhs.i114
  store i32 %42, ptr %arrayidx.i116, align 4, !tbaa !4
  store i32 %41, ptr %arrayidx4.i, align 4, !tbaa !4
  %inc.i.i = add nsw i64 %inc.i2728.i, 1
  store i64 %inc.i.i, ptr @swaps, align 8, !tbaa !8
  %dec.i = add nsw i32 %j.030.i, -1
  %cmp2.i = icmp sgt i32 %j.030.i, 1
  br i1 %cmp2.i, label %land.rhs.i114, label %for.cond.cleanup6.i, !llvm.loop !14

sw.bb65:                                          ; preds = %for.cond
  %43 = load i32, ptr %arrayidx, align 4, !tbaa !4
  %comparisons.promoted.i117 = load i64, ptr @comparisons, align 8
  br label %while.body.i118

while.body.i118:                                  ; preds = %while.body.i118, %sw.bb65
  %low.013.i = phi i32 [ %low.1.i, %while.body.i118 ], [ 0, %sw.bb65 ]
  %high.012.i = phi i32 [ %high.1.i, %while.body.i118 ], [ 16, %sw.bb65 ]
  %inc911.i = phi i64 [ %inc.i120, %while.body.i118 ], [ %comparisons.promoted.i117, %sw.bb65 ]
  %add.i119 = add nuw nsw i32 %high.012.i, %low.013.i
  %div8.i = lshr i32 %add.i119, 1
  %inc.i120 = add nsw i64 %inc911.i, 1
  %idxprom.i121 = zext nneg i32 %div8.i to i64
  %arrayidx.i122 = getelementptr inbounds nuw i32, ptr %slots66, i64 %idxprom.i121
  %44 = load i32, ptr %arrayidx.i122, align 4, !tbaa !4
  %cmp1.i = icmp slt i32 %44, %43
  %add2.i = add nuw nsw i32 %div8.i, 1
  %high.1.i = select i1 %cmp1.i, i32 %high.012.i, i32 %div8.i
  %low.1.i = select i1 %cmp1.i, i32 %add2.i, i32 %low.013.i
  %cmp.i123 = icmp slt i32 %low.1.i, %high.1.i
  br i1 %cmp.i123, label %while.body.i118, label %search.exit, !llvm.loop !10

search.exit:                                      ; preds = %while.body.i118
  store i64 %inc.i120, ptr @comparisons, align 8, !tbaa !8
  store i32 %low.1.i, ptr %arrayidx, align 4, !tbaa !4
  br label %cleanup

sw.default:                                       ; preds = %for.cond
  %45 = load i32, ptr @errors, align 4, !tbaa !4
  %inc68 = add nsw i32 %45, 1
  store i32 %inc68, ptr @errors, align 4, !tbaa !4
  tail call void @report(ptr noundef nonnull @.str.2, i32 noundef %inc) #19
  br label %cleanup

cleanup:                                          ; preds = %for.cond.cleanup6.i, %sw.bb4, %sw.bb14, %sw.bb18, %sw.bb19, %sw.bb31, %cond.end, %append.exit, %tree_put.exit, %search.exit, %sw.default, %sw.bb
  %retval.1 = phi i32 [ %4, %sw.bb ], [ %retval.0, %sw.default ], [ %retval.0, %search.exit ], [ %retval.0, %sw.bb4 ], [ %retval.0, %tree_put.exit ], [ %retval.0, %append.exit ], [ %retval.0, %cond.end ], [ %retval.0, %sw.bb31 ], [ %retval.0, %sw.bb19 ], [ %retval.0, %sw.bb18 ], [ %retval.0, %sw.bb14 ], [ %retval.0, %for.cond.cleanup6.i ]
  %46 = phi i1 [ false, %sw.bb ], [ true, %sw.default ], [ true, %search.exit ], [ true, %sw.bb4 ], [ true, %tree_put.exit ], [ true, %append.exit ], [ true, %cond.end ], [ true, %sw.bb31 ], [ true, %sw.bb19 ], [ true, %sw.bb18 ], [ true, %sw.bb14 ], [ true, %for.cond.cleanup6.i ]
  br i1 %46, label %for.inc, label %return

for.inc:                                          ; preds = %cleanup
  %47 = load i64, ptr %steps, align 8, !tbaa !73
  %inc70 = add nsw i64 %47, 1
  store i64 %inc70, ptr %steps, align 8, !tbaa !73
  br label %for.cond, !llvm.loop !74

return:                                           ; preds = %cleanup
  ret i32 %retval.1
}

attributes #0 = { mustprogress nofree norecurse nosync nounwind willreturn memory(readwrite, inaccessiblemem: none, target_mem0: none, target_mem1: none) uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #1 = { mustprogress nocallback nofree nosync nounwind willreturn memory(argmem: readwrite) }
attributes #2 = { nofree norecurse nosync nounwind memory(readwrite, argmem: read, inaccessiblemem: none, target_mem0: none, target_mem1: none) uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #3 = { nofree norecurse nosync nounwind memory(readwrite, inaccessiblemem: none, target_mem0: none, target_mem1: none) uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #4 = { nofree norecurse nosync nounwind memory(argmem: readwrite) uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #5 = { nofree nounwind memory(readwrite, target_mem0: none, target_mem1: none) uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #6 = { mustprogress nofree nounwind willreturn allockind("alloc,zeroed") allocsize(0,1) memory(inaccessiblemem: readwrite) "alloc-family"="malloc" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #7 = { mustprogress nounwind willreturn memory(readwrite, target_mem0: none, target_mem1: none) uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #8 = { mustprogress nounwind willreturn allockind("realloc") allocsize(1) memory(argmem: readwrite, inaccessiblemem: readwrite) "alloc-family"="malloc" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #9 = { nounwind memory(readwrite, target_mem0: none, target_mem1: none) uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #10 = { mustprogress nocallback nofree nounwind willreturn memory(argmem: write) }
attributes #11 = { mustprogress nounwind willreturn allockind("free") memory(argmem: readwrite, inaccessiblemem: readwrite) "alloc-family"="malloc" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #12 = { mustprogress nocallback nofree nounwind willreturn memory(argmem: readwrite) }
attributes #13 = { mustprogress nocallback nofree nounwind willreturn memory(argmem: read) "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #14 = { nounwind uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #15 = { "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #16 = { mustprogress nofree nounwind willreturn memory(argmem: readwrite, inaccessiblemem: readwrite) "alloc-family"="malloc" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #17 = { nounwind allocsize(0,1) }
attributes #18 = { nounwind allocsize(1) }
attributes #19 = { nounwind }
attributes #20 = { nounwind willreturn memory(read) }

!llvm.module.flags = !{!0, !1, !2, !3}
!llvm.errno.tbaa = !{!4}

!0 = !{i32 1, !"wchar_size", i32 4}
!1 = !{i32 8, !"PIC Level", i32 2}
!2 = !{i32 7, !"PIE Level", i32 2}
!3 = !{i32 7, !"uwtable", i32 2}
!4 = !{!5, !5, i64 0}
!5 = !{!"int", !6, i64 0}
!6 = !{!"omnipotent char", !7, i64 0}
!7 = !{!"Simple C/C++ TBAA"}
!8 = !{!9, !9, i64 0}
!9 = !{!"long", !6, i64 0}
!10 = distinct !{!10, !11, !12}
!11 = !{!"llvm.loop.mustprogress"}
!12 = !{!"llvm.loop.unroll.disable"}
!13 = distinct !{!13, !11, !12}
!14 = distinct !{!14, !11, !12}
!15 = distinct !{!15, !11, !12}
!16 = !{!17, !17, i64 0}
!17 = !{!"double", !6, i64 0}
!18 = distinct !{!18, !11, !12}
!19 = distinct !{!19, !11, !12}
!20 = !{!21, !21, i64 0}
!21 = !{!"p1 _ZTS4node", !22, i64 0}
!22 = !{!"any pointer", !6, i64 0}
!23 = !{!24, !5, i64 0}
!24 = !{!"node", !5, i64 0, !5, i64 4, !21, i64 8, !21, i64 16}
!25 = distinct !{!25, !11, !12}
!26 = !{!24, !5, i64 4}
!27 = !{!28, !9, i64 8}
!28 = !{!"buffer", !29, i64 0, !9, i64 8, !9, i64 16}
!29 = !{!"p1 omnipotent char", !22, i64 0}
!30 = !{!28, !9, i64 16}
!31 = !{!28, !29, i64 0}
!32 = !{!6, !6, i64 0}
!33 = !{!34, !5, i64 4}
!34 = !{!"table", !5, i64 0, !5, i64 4, !35, i64 8, !37, i64 16}
!35 = !{!"p2 omnipotent char", !36, i64 0}
!36 = !{!"any p2 pointer", !22, i64 0}
!37 = !{!"p1 int", !22, i64 0}
!38 = !{!34, !5, i64 0}
!39 = !{!34, !35, i64 8}
!40 = !{!34, !37, i64 16}
!41 = !{i64 0, i64 4, !4, i64 4, i64 4, !4, i64 8, i64 8, !42, i64 16, i64 8, !43}
!42 = !{!35, !35, i64 0}
!43 = !{!37, !37, i64 0}
!44 = !{!29, !29, i64 0}
!45 = distinct !{!45, !11, !12}
!46 = distinct !{!46, !11, !12}
!47 = distinct !{!47, !11, !12}
!48 = distinct !{!48, !11, !12}
!49 = distinct !{!49, !11, !12}
!50 = !{!51, !5, i64 0}
!51 = !{!"graph", !5, i64 0, !37, i64 8, !37, i64 16, !37, i64 24}
!52 = distinct !{!52, !11, !12}
!53 = distinct !{!53, !11, !12}
!54 = !{!51, !37, i64 8}
!55 = !{!51, !37, i64 24}
!56 = !{!51, !37, i64 16}
!57 = distinct !{!57, !11, !12}
!58 = distinct !{!58, !11, !12}
!59 = !{!60, !17, i64 0}
!60 = !{!"body", !17, i64 0, !17, i64 8, !17, i64 16, !17, i64 24, !17, i64 32}
!61 = !{!60, !17, i64 8}
!62 = !{!60, !17, i64 32}
!63 = !{!60, !17, i64 16}
!64 = !{!60, !17, i64 24}
!65 = distinct !{!65, !11, !12}
!66 = distinct !{!66, !11, !12}
!67 = distinct !{!67, !11, !12}
!68 = distinct !{!68, !11, !12}
!69 = !{!70, !5, i64 320}
!70 = !{!"machine", !6, i64 0, !6, i64 256, !5, i64 320, !5, i64 324, !29, i64 328, !9, i64 336}
!71 = !{!70, !29, i64 328}
!72 = !{!70, !5, i64 324}
!73 = !{!70, !9, i64 336}
!74 = distinct !{!74, !12}
