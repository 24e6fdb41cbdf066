project(
  'ibfcc', 'c', 'cython',
  meson_version: '>=1.3',
  default_options: ['buildtype=release', 'c_std=gnu11'],
)

python = import('python').find_installation(pure: false)

install_subdir(
  'ibfcc',
  install_dir: python.get_install_dir(),
  exclude_directories: ['__pycache__'],
)
