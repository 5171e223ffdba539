"""A numba pipeline that compiles sooner. It rests on numba's internals, so importing may fail."""

from typing import Any

from numba.core import compiler, compiler_machinery, lowering, typed_passes

_default_pipeline = compiler.DefaultPassBuilder.define_nopython_pipeline


class _CompactLower(lowering.Lower):
    def pre_lower(self) -> None:
        super().pre_lower()
        self.function.attributes.add("optsize")


@compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)
class _CompactLowering(typed_passes.NativeLowering):
    _name = f"{__name__}.compact_lowering"
    lowering_class = _CompactLower


class CompactCompiler(compiler.CompilerBase):
    """numba's own passes, with LLVM told to optimise for size, for which numba has no option."""

    def define_pipelines(self) -> list[Any]:
        pipeline = _default_pipeline(self.state)
        pipeline.passes = [
            (_CompactLowering if step is typed_passes.NativeLowering else step, description)
            for step, description in pipeline.passes
        ]
        pipeline.finalize()
        return [pipeline]
