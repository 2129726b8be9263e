import subprocess
import sys

import linearlab as ll


def test_every_public_name_loads():
    assert [getattr(ll, name).__name__ for name in ll.__all__] == ll.__all__


def test_fitting_loads_no_dashboard_library():
    code = (
        "import sys, pandas, linearlab; assert 'statsmodels' not in sys.modules;"
        "print(linearlab.fit(pandas.DataFrame({'y': [1, 2, 4]}), 'y ~ 1'));"
        "assert not {'streamlit', 'plotly', 'dask'} & sys.modules.keys()"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0
