project(
  'ibfcc', 'c',
  meson_version: '>=1.13',
  default_options: ['buildtype=release', 'c_std=gnu11'],
)

compiler = meson.get_compiler('c')
subdir('src_c')

if get_option('kernel_driver')
  executable('kernel_driver', 'tests/kernel_driver.c', dependencies: kernels)
  subdir_done()
endif

add_languages('cython', native: false)
python = import('python').find_installation(pure: false)
openmp = dependency('openmp', language: 'c')
can_pause = compiler.has_function('omp_pause_resource_all', dependencies: openmp)

python.extension_module(
  '_parallel',
  'ibfcc/kernels/_parallel.pyx',
  dependencies: [kernels, openmp],
  c_args: can_pause ? ['-DHAVE_OMP_PAUSE'] : [],
  limited_api: '3.15',
  subdir: 'ibfcc/kernels',
  install: true,
)

# Meson excludes files by their exact names only.
caches = run_command(
  python, '-c', 'import glob; print(*glob.glob("**/__pycache__", root_dir="ibfcc", recursive=True))',
  check: true,
).stdout().split()

install_subdir(
  'ibfcc',
  install_dir: python.get_install_dir(),
  exclude_directories: caches,
  exclude_files: ['kernels/_parallel.pyx', 'kernels/tasks.pxd'],
)
