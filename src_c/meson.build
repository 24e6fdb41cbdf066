if compiler.get_argument_syntax() != 'gcc'
  error('The kernels need the vector extensions of GCC or Clang. On Windows, set CC=clang.')
elif host_machine.system() == 'windows' and compiler.get_id() == 'gcc'
  error('GCC for Windows does not align the stack for AVX, so the kernels would crash. Set CC=clang.')
endif

# One source, compiled for each instruction set and each precision. dispatch.c picks at run time.
arm = host_machine.cpu_family() == 'aarch64'
variants = {'baseline': [arm ? 'neon' : 'baseline', 16, []]}
if host_machine.cpu_family() == 'x86_64'
  variants += {
    'avx2': ['avx2', 32, ['-mavx2', '-mfma']],
    'avx512': ['avx512', 64, ['-mavx512f', '-mavx512dq', '-mavx512vl', '-mavx512bw', '-mfma']],
  }
endif

compiled = []
foreach variant, traits : variants
  foreach bits : [32, 64]
    compiled += static_library(
      f'kernels_@variant@_@bits@',
      'kernels.c',
      c_args: traits[2] + [
        '-fno-trapping-math', '-fno-math-errno', '-ffp-contract=fast',
        f'-DVARIANT=@variant@', f'-DREAL_BITS=@bits@',
        '-DVARIANT_NAME="@0@"'.format(traits[0]), '-DVECTOR_BYTES=@0@'.format(traits[1]),
      ],
      gnu_symbol_visibility: 'hidden',
    )
  endforeach
endforeach

kernels = declare_dependency(
  sources: files('dispatch.c'),
  link_whole: compiled,
  include_directories: '.',
  dependencies: compiler.find_library('m', required: false),
)
