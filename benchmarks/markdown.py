"""Tables that can be pasted into the docs."""


def table(header, rows):
    lines = ["| " + " | ".join(map(str, cells)) + " |" for cells in [header, *rows]]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def print_table(title, header, rows):
    print(f"\n### {title}\n\n{table(header, rows)}")
