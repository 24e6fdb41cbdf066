from ibfcc.cli import main

raise SystemExit(main())
