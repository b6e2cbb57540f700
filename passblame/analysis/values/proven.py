"""The ops whose handlers a test holds against a real run, or against IREE's own lowering."""

_BY_DIALECT = {
    "affine": "apply delinearize_index linearize_index max min",
    "amdgpu": "dpp fat_raw_buffer_cast mfma wmma",
    "arith": (
        "addf addi addui_extended andi bitcast ceildivsi ceildivui cmpf cmpi constant divf divsi "
        "divui extf extsi extui floordivsi fptosi fptoui index_cast index_castui maximumf maxnumf "
        "maxsi maxui minimumf minnumf minsi minui mulf muli mulsi_extended mului_extended negf ori "
        "remf remsi remui select shli shrsi shrui sitofp subf subi subui_extended truncf trunci "
        "uitofp xori"
    ),
    "bufferization": "alloc_tensor to_buffer",
    "cf": "br cond_br",
    "complex": "abs add conj cos create div exp im log mul neg re sin sqrt sub",
    "flow": (
        "dispatch dispatch.region dispatch.tensor.load dispatch.tensor.store dispatch.tie_shape "
        "dispatch.workgroups dispatch.workload.ordinal return tensor.empty tensor.encode "
        "tensor.load tensor.reshape tensor.splat tensor.update"
    ),
    "func": "call return",
    "gpu": (
        "barrier block_dim lane_id shuffle subgroup_mma_compute subgroup_mma_constant_matrix "
        "subgroup_mma_load_matrix subgroup_mma_store_matrix subgroup_reduce thread_id"
    ),
    "hal": (
        "buffer_view.assert buffer_view.dim element_type encoding_type interface.binding.subspan "
        "interface.constant.load interface.workgroup.count interface.workgroup.id tensor.export "
        "tensor.import"
    ),
    "iree_codegen": (
        "index_hint inner_tiled load_from_buffer store_to_buffer ukernel.generic "
        "workgroup_count_hint"
    ),
    "iree_encoding": "set_encoding unset_encoding",
    "iree_gpu": "barrier_region multi_mma value_barrier yield",
    "iree_linalg_ext": (
        "attention gather im2col map_store online_attention scan scatter sort topk yield"
    ),
    "iree_tensor_ext": (
        "compute_barrier.end compute_barrier.start dispatch.tensor.load dispatch.tensor.store "
        "dispatch.workload.ordinal"
    ),
    "iree_vector_ext": "to_layout",
    "linalg": (
        "broadcast conv_2d_nhwc_hwcf copy fill generic index matmul matvec mmt4d pack "
        "pooling_nhwc_max reduce softmax transpose unpack"
    ),
    "llvm": (
        "add alloca and ashr bitcast br call cond_br extractelement extractvalue fadd fcmp fdiv "
        "fence fmul fneg fpext fptosi fptoui fptrunc frem fsub getelementptr icmp insertelement "
        "insertvalue intr.abs intr.assume intr.ceil intr.copysign intr.ctlz intr.exp intr.fabs "
        "intr.floor intr.fma intr.fmuladd intr.log intr.masked.gather intr.masked.load "
        "intr.masked.scatter intr.masked.store intr.maximum intr.maxnum intr.minimum intr.minnum "
        "intr.round intr.roundeven intr.smax intr.smin intr.sqrt intr.stepvector intr.umax "
        "intr.umin intr.vector.reduce.add intr.vector.reduce.and intr.vector.reduce.fadd "
        "intr.vector.reduce.fmax intr.vector.reduce.fmaximum intr.vector.reduce.fmin "
        "intr.vector.reduce.fminimum intr.vector.reduce.fmul intr.vector.reduce.mul "
        "intr.vector.reduce.or intr.vector.reduce.smax intr.vector.reduce.smin "
        "intr.vector.reduce.umax intr.vector.reduce.umin intr.vector.reduce.xor "
        "intr.vp.reduce.fadd intr.vp.reduce.fmaximum inttoptr load lshr mlir.addressof "
        "mlir.constant mlir.poison mlir.undef mlir.zero mul or ptrtoint return sdiv select sext "
        "shl shufflevector sitofp srem store sub trunc udiv uitofp urem xor zext"
    ),
    "math": (
        "absf absi acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh ctlz ctpop "
        "cttz erf exp exp2 expm1 floor fma isfinite isnan log log1p log2 powf round roundeven "
        "rsqrt sin sinh sqrt tan tanh"
    ),
    "memref": (
        "alloc alloca assume_alignment cast collapse_shape copy dealloc dim expand_shape "
        "extract_strided_metadata get_global load reinterpret_cast store subview view"
    ),
    "nvgpu": "device_async_copy device_async_create_group device_async_wait ldmatrix mma.sync",
    "nvvm": (
        "barrier barrier0 cp.async.commit.group cp.async.shared.global cp.async.wait.group "
        "ldmatrix mma.sync read.ptx.sreg.ctaid.x read.ptx.sreg.ctaid.y read.ptx.sreg.laneid "
        "read.ptx.sreg.nctaid.x read.ptx.sreg.tid.x read.ptx.sreg.tid.y shfl.sync"
    ),
    "rocdl": (
        "make.buffer.rsrc mbcnt.hi mbcnt.lo mfma.f32.16x16x16f16 mfma.f32.16x16x4f32 "
        "mfma.i32.16x16x32.i8 permlanex16 readlane s.barrier s.waitcnt update.dpp "
        "wmma.f16.16x16x16.f16 wmma.i32.16x16x16.iu8 workgroup.id.x workitem.id.x "
        "workitem.id.y"
    ),
    "scf": "condition for forall if while yield",
    "spirv": (
        "AccessChain AtomicAnd AtomicOr Bitcast BitwiseAnd BitwiseOr BitwiseXor Branch "
        "BranchConditional CompositeConstruct CompositeExtract Constant ControlBarrier ConvertFToS "
        "ConvertFToU ConvertSToF ConvertUToF Dot FAdd FConvert FDiv FMul FNegate FOrdEqual "
        "FOrdGreaterThan FOrdGreaterThanEqual FOrdLessThan FOrdLessThanEqual FOrdNotEqual FRem "
        "FSub FUnordEqual FUnordGreaterThan FUnordGreaterThanEqual FUnordLessThan "
        "FUnordLessThanEqual FUnordNotEqual GL.Ceil GL.FAbs GL.FMax GL.FMin GL.FindUMsb GL.Floor "
        "GL.Fma GL.InverseSqrt GL.NMax GL.NMin GL.SAbs GL.SMax GL.SMin GL.Sqrt GL.UMax GL.UMin "
        "GroupNonUniformFAdd GroupNonUniformFMax GroupNonUniformIAdd GroupNonUniformSMax "
        "GroupNonUniformShuffle GroupNonUniformShuffleXor IAdd IAddCarry IEqual IMul INotEqual "
        "ISub ISubBorrow InBoundsAccessChain IsNan KHR.CooperativeMatrixLoad "
        "KHR.CooperativeMatrixMulAdd KHR.CooperativeMatrixStore Load LogicalAnd LogicalNotEqual "
        "LogicalOr Not Return SDiv SDotAccSat SGreaterThan SGreaterThanEqual SLessThan "
        "SLessThanEqual SNegate Select ShiftLeftLogical ShiftRightArithmetic ShiftRightLogical "
        "Store UDiv UGreaterThan UGreaterThanEqual ULessThan ULessThanEqual UMod UMulExtended "
        "Variable mlir.addressof mlir.loop mlir.merge mlir.selection"
    ),
    "stream": (
        "async.alloca async.cast async.clone async.concurrent async.dispatch async.execute "
        "async.fill async.load async.slice async.splat async.transfer async.update binding.subspan "
        "cmd.concurrent cmd.copy cmd.dispatch cmd.execute cmd.fill cmd.flush resource.alloca "
        "resource.dealloca resource.load resource.pack resource.size resource.subview "
        "resource.try_map tensor.clone tensor.constant tensor.dispatch tensor.empty tensor.export "
        "tensor.import tensor.load tensor.sizeof tensor.slice tensor.splat tensor.update "
        "timepoint.await timepoint.immediate timepoint.join yield"
    ),
    "tensor": (
        "cast collapse_shape concat dim empty expand_shape extract extract_slice insert_slice pack "
        "pad unpack yield"
    ),
    "ub": "poison",
    "util": (
        "align assume.int buffer.constant call global.load global.store optimization_barrier "
        "return unfoldable_constant"
    ),
    "vector": (
        "bitcast broadcast constant_mask contract create_mask deinterleave extract "
        "extract_strided_slice extractelement fma from_elements gather insert insert_strided_slice "
        "insertelement interleave load mask maskedload maskedstore multi_reduction reduction "
        "scatter shape_cast shuffle splat step store to_elements transfer_read transfer_write "
        "transpose yield"
    ),
}
PROVEN = frozenset(
    f"{dialect}.{name}" for dialect, names in _BY_DIALECT.items() for name in names.split()
)
