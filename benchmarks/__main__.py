"""Every figure in docs/benchmarks.md, under that page's headings.

python -m benchmarks FOLDER_OF_PHOTOS FOLDER_OF_CAMERA_FILES [CHECKOUT_OF_ANOTHER_VERSION]
"""

import subprocess
import sys
import time

SECTIONS = {
    "Beside other servers": ["serving", *sys.argv[1:]],
    "Scaling": ["scaling", *sys.argv[1:2]],
    "One caller at a time": ["interfaces", *sys.argv[1:]],
    "Overload and memory": ["endurance", *sys.argv[1:2]],
    "The store": ["store"],
}

failed = False
for heading, (module, *arguments) in SECTIONS.items():
    print(f"\n## {heading}\n", flush=True)
    start = time.perf_counter()
    failed |= subprocess.run([sys.executable, "-m", f"benchmarks.{module}", *arguments]).returncode != 0
    print(f"\n({time.perf_counter() - start:.0f} s)", flush=True)
sys.exit(failed)
