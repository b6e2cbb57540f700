"""The ops whose handlers a test holds against IREE's real runs, in whole compiles."""

_BY_DIALECT = {
    "affine": "apply delinearize_index min",
    "arith": (
        "addf addi andi bitcast ceildivui cmpf cmpi constant divf divsi divui extf extsi extui "
        "floordivsi fptosi index_cast index_castui maximumf maxnumf maxsi maxui minsi mulf muli "
        "ori remsi remui select shli shrsi shrui sitofp subf subi truncf trunci xori"
    ),
    "bufferization": "alloc_tensor to_buffer",
    "cf": "br cond_br",
    "complex": "create im mul re",
    "flow": (
        "dispatch dispatch.region dispatch.tensor.load dispatch.tensor.store dispatch.tie_shape "
        "dispatch.workgroups dispatch.workload.ordinal return tensor.empty tensor.encode "
        "tensor.load tensor.reshape tensor.splat tensor.update"
    ),
    "func": "call return",
    "hal": (
        "buffer_view.assert buffer_view.dim element_type encoding_type interface.binding.subspan "
        "interface.constant.load interface.workgroup.count interface.workgroup.id tensor.export "
        "tensor.import"
    ),
    "iree_codegen": "load_from_buffer store_to_buffer ukernel.generic workgroup_count_hint",
    "iree_encoding": "set_encoding unset_encoding",
    "iree_linalg_ext": "attention online_attention scan scatter sort yield",
    "iree_tensor_ext": (
        "compute_barrier.end compute_barrier.start dispatch.tensor.load dispatch.tensor.store "
        "dispatch.workload.ordinal"
    ),
    "linalg": (
        "conv_2d_nhwc_hwcf fill generic index matmul mmt4d pack pooling_nhwc_max softmax "
        "transpose unpack"
    ),
    "llvm": (
        "add alloca and ashr bitcast br call cond_br extractelement extractvalue fadd fcmp fdiv "
        "fmul fptosi fptrunc fsub getelementptr icmp insertelement insertvalue intr.assume "
        "intr.copysign intr.fabs intr.floor intr.fma intr.fmuladd intr.masked.load "
        "intr.masked.store intr.maximum intr.maxnum intr.round intr.smax intr.smin intr.sqrt "
        "intr.stepvector intr.umax intr.vector.reduce.fadd intr.vector.reduce.fmax "
        "intr.vector.reduce.fmaximum intr.vp.reduce.fadd intr.vp.reduce.fmaximum load lshr "
        "mlir.addressof mlir.constant mlir.poison mlir.undef mul or ptrtoint return sdiv select "
        "sext shl shufflevector sitofp srem store sub trunc udiv urem xor zext"
    ),
    "math": "absf copysign exp exp2 floor fma log round rsqrt tanh",
    "memref": (
        "alloca assume_alignment cast expand_shape extract_strided_metadata get_global load "
        "reinterpret_cast store subview"
    ),
    "scf": "condition for forall if while yield",
    "stream": (
        "async.alloca async.cast async.clone async.concurrent async.dispatch async.execute "
        "async.fill async.load async.slice async.splat async.transfer async.update "
        "binding.subspan cmd.concurrent cmd.copy cmd.dispatch cmd.execute cmd.fill cmd.flush "
        "resource.alloca resource.dealloca resource.load resource.pack resource.size "
        "resource.subview resource.try_map tensor.clone tensor.constant tensor.dispatch "
        "tensor.empty tensor.export tensor.import tensor.load tensor.sizeof tensor.slice "
        "tensor.splat tensor.update timepoint.await timepoint.immediate timepoint.join yield"
    ),
    "tensor": (
        "collapse_shape concat dim empty expand_shape extract extract_slice insert_slice pack pad "
        "unpack yield"
    ),
    "ub": "poison",
    "util": (
        "align assume.int buffer.constant call global.load global.store optimization_barrier "
        "return unfoldable_constant"
    ),
    "vector": (
        "bitcast broadcast constant_mask contract create_mask extract extract_strided_slice "
        "extractelement fma from_elements gather insert insert_strided_slice insertelement "
        "interleave load mask maskedload maskedstore multi_reduction reduction shape_cast shuffle "
        "step store to_elements transfer_read transfer_write transpose yield"
    ),
}
PROVEN = frozenset(
    f"{dialect}.{name}" for dialect, names in _BY_DIALECT.items() for name in names.split()
)
