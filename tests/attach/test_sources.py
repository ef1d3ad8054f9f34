from support.kernel import Kernel

FIRST = "class Dog:\n    def says(self):\n        return 'woof'"
SECOND = "class Dog:\n    @property\n    def says(self):\n        return 'wuff'"
FIELDS = "@dataclass\nclass Point:\n    x: int = 0"


def test_a_class_from_a_cell_is_its_source_unless_that_is_in_doubt(tmp_path):
    with Kernel(cwd=tmp_path) as kernel:

        def sent(name):
            shown = kernel.ok(f"print(attach.var('c', {name}).parts[0]['text'])").text
            return shown.split("```")[1].strip()

        kernel.ok("from dataclasses import dataclass\nfrom kimi_nb import attach")
        kernel.ok(f"{FIRST}\nOld = Dog")
        kernel.ok(f"n = 1\n{SECOND}")
        assert (sent("Old"), sent("Dog")) == (FIRST, SECOND)
        for source in (FIELDS, FIELDS, f"{FIELDS}\n    y: int = 0"):
            kernel.ok(source)
            assert sent("Point") == source
        kernel.ok(f"{FIELDS}\n    y: int = 1")  # Nothing ties the class to one of the two cells.
        assert sent("Point") == "type: <class '__main__.Point'>"
