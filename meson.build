project(
  'ibfcc', 'c', 'cython',
  meson_version: '>=1.3',
  default_options: ['buildtype=release', 'c_std=gnu11'],
)

python = import('python').find_installation(pure: false)
openmp = dependency('openmp', language: 'c')
can_pause = meson.get_compiler('c').has_function('omp_pause_resource_all', dependencies: openmp)

subdir('src_c')

python.extension_module(
  '_parallel',
  'ibfcc/kernels/_parallel.pyx',
  dependencies: [kernels, openmp],
  c_args: can_pause ? ['-DHAVE_OMP_PAUSE'] : [],
  limited_api: '3.11',
  subdir: 'ibfcc/kernels',
  install: true,
)

install_subdir('ibfcc', install_dir: python.get_install_dir())
