import runpy
from pathlib import Path


def test_the_manuals_tables_are_those_of_the_result_files():
    script = runpy.run_path(str(Path(__file__).parents[1] / "benchmarks" / "write_results.py"))
    assert script["PAGE"].read_text("utf-8") == script["current_page"]()
    assert "| TC-GNN (PTK) |" in script["current_page"]()
