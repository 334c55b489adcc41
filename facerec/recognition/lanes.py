"""Eight float32 values in one SIMD register, as a Numba type.

Numba vectorizes long loops only. The search's loops are eight long, one lane for each shift of the face, so it says
so with this type, which LLVM maps onto whatever the processor has.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

WIDTH = 8
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)


class LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: LanesType) -> None:
        super().__init__(manager, numba_type, _VECTOR)


_LANES = LanesType()


def _address(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), _VECTOR.as_pointer())


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """``array[index : index + WIDTH]`` of a flat float32 array, unchecked."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, *values), align=4)

    return _LANES(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """``array[index : index + WIDTH] = lanes``, unchecked."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, array, *values[:2]), align=4)

    return types.void(array, types.intp, _LANES), emit


@intrinsic
def spread(_: Any, value: Any) -> Any:
    """One number in every lane."""

    def emit(_context: Any, builder: Any, _: Any, values: Any) -> Any:
        first = builder.insert_element(_VECTOR(ir.Undefined), values[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)([0] * WIDTH))

    return _LANES(types.float32), emit


@intrinsic
def inverse_root(_: Any, lanes: Any, floor: Any) -> Any:
    """1/√x in each lane, or 0 where x is at most the ``floor`` in that lane."""

    def emit(_context: Any, builder: Any, _: Any, values: Any) -> Any:
        signature = ir.FunctionType(_VECTOR, [_VECTOR])
        root = builder.call(cgutils.get_or_insert_function(builder.module, signature, "llvm.sqrt.v8f32"), values[:1])
        inverse = builder.fdiv(_VECTOR([1.0] * WIDTH), root)
        return builder.select(builder.fcmp_ordered(">", *values), inverse, _VECTOR([0.0] * WIDTH))

    return _LANES(_LANES, _LANES), emit


def _define(operation: Callable[..., Any], instruction: str) -> None:
    @intrinsic
    def lanewise(_: Any, left: Any, right: Any) -> Any:
        def emit(_context: Any, builder: Any, _: Any, values: Any) -> Any:
            return getattr(builder, instruction)(*values, flags=("contract",))

        return _LANES(_LANES, _LANES), emit

    @overload(operation)
    def _choose(left: Any, right: Any) -> Any:
        def call(left: Any, right: Any) -> Any:
            return lanewise(left, right)

        return call if left == right == _LANES else None


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
