"""Write the files in format_1/ with the release that used that format.

    python tests/upgrade/make_format_1.py

It unpacks that commit, and runs the second half of this file with it. The key protects nothing but this sample.
"""

import gzip
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

RELEASE = "8c326ec"
HERE = Path(__file__).resolve().parent
NOTES = {
    "ferry.md": "# Ferry\n\nThe ferry to Ulvsund leaves at seven.\n",
    "机房.md": "# 机房\n\n备用发电机每月第一个周一试车。\n",
    "pay.secret.md": "My salary at Quillon is 91,400 a year.\n",
    "private/diary.md": "The zeppelin diary is not indexed.\n",
}
EPISODES = [
    ("Why does the invoice export time out?", "It loads every row at once. Stream it with a server-side cursor."),
    ("订单服务为什么启动很慢？", "因为启动时要预热全部商品缓存，改成懒加载就好了。"),
    ("資料庫備份為什麼會失敗？", "因為磁碟配額已經用完，清掉舊的快照之後就恢復了。"),
]  # fmt: skip


def unpack_and_run():
    with tempfile.TemporaryDirectory(prefix="memloft-sample-") as name:
        folder = Path(name).resolve()
        archive = subprocess.check_output(["git", "archive", RELEASE], cwd=HERE.parent.parent)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        for data in ("migrations", "schema"):  # where its wheel puts them
            shutil.copytree(folder / data, folder / "engine" / "memloft" / data)
        environment = {k: v for k, v in os.environ.items() if not k.startswith("MEMLOFT_")}
        environment |= {"PYTHONPATH": str(folder / "engine"), "DSH_HOME": str(folder / "dsh")}
        subprocess.run([sys.executable, __file__, folder], env=environment, check=True)


def repository(folder, name):
    subprocess.run(["git", "init", "-q", folder / name], check=True)
    remote = f"https://git.example/team/{name}.git"
    subprocess.run(["git", "-C", folder / name, "remote", "add", "origin", remote], check=True)
    return str(folder / name)


def fill(loft, folder):
    """Returns the ids that the tests speak of, by name."""
    from memloft.api.slash_command import run_command
    from memloft.store.roles import Caller

    from memloft.api.loft import engine_of

    alpha, beta = repository(folder, "alpha"), repository(folder, "beta")
    for name, text in NOTES.items():
        (folder / "notes" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "notes" / name).write_text(text, encoding="utf-8")
    loft.notes.add(folder / "notes", exclude=["private"])
    loft.config.set("recall.limit", 3)
    loft.config.set("memory.excludeProjects", ["payroll"])
    run_command(engine_of(loft), Caller("quiet"), "off")

    ids = {"tea before": loft.save("My favourite tea is lapsang souchong", tags=["drinks", "茶"]).id}
    ids["tea"] = loft.save("My favourite tea is sencha", replaces=ids["tea before"]).id
    ids["pinned"] = loft.save("Always run the linter before a commit", session="rules", cwd=alpha).id
    loft.memories.pin(ids["pinned"])
    loft.memories.feedback(ids["pinned"], "useful")
    ids["blocked"] = loft.save("我的自行车是一辆绿色的小布").id
    loft.memories.block(ids["blocked"])
    loft.memories.edit(ids["blocked"], category="preference", tags=["出行"])
    ids["cat"] = loft.save("My cat is called Marzipanko").id
    loft.forget(loft.save("The spare key is under the xylophone").id)

    for number, (prompt, reply) in enumerate(EPISODES):
        loft.capture(prompt, session=f"talk-{number}", role="user", cwd=alpha)
        ids[f"episode {number}"] = loft.capture(reply, session=f"talk-{number}", role="assistant", cwd=alpha)
    ids["speaker"] = loft.capture(
        "I moved to Tromsø in the spring", session="group", role="user", speaker="Ingrid", time="2024-05-02T10:00:00Z"
    )  # fmt: skip

    ids["hidden by talk"] = loft.save("I am allergic to peanuts").id
    ids["talk"] = loft.capture(
        "Fix the grammar:\nI am not allergic to peanuts.", session="essay", role="user"
    )
    ids["cut by talk"] = loft.save("The staging port is 8080. The wiki is hosted on Outline.").id
    loft.capture("The staging port is 9090", session="ports", role="user")
    ids["hidden elsewhere"] = loft.save("The API timeout is 30 seconds", cwd=alpha).id
    ids["elsewhere"] = loft.save("The API timeout is 5 seconds", cwd=beta).id
    loft.save("The cache size is 64 MB", cwd=alpha)
    loft.capture("The cache size is 512 MB", session="caches", role="user", cwd=beta)
    ids["editor before"] = loft.save("My favourite editor is Helix", cwd=alpha).id
    loft.save("My favourite editor is Zed", cwd=beta)
    loft.recall("What is my cat called?", session="asking")
    loft.sync()
    return ids


def write_with_the_release(folder):
    from memloft.store.snapshot import KEPT_TABLES

    import memloft
    from memloft.api.loft import engine_of
    from memloft.store import migrate

    assert Path(memloft.__file__).is_relative_to(folder) and len(migrate.migrations()) == 1
    out = HERE / "format_1"
    out.mkdir(exist_ok=True)
    with memloft.Memloft(folder / "home") as loft:
        ids = fill(loft, folder)
        backup = loft.backups.create()
        (out / "export.jsonl").write_text("".join(loft.export()), encoding="utf-8")
        with engine_of(loft).store.read() as db:
            tables = (*KEPT_TABLES, "note_chunks", "embeddings", "recall_items", "turns")
            rows = {table: [dict(row) for row in db.execute(f"SELECT * FROM {table}")] for table in tables}
        facts = {"ids": ids, "key": loft.key.export(), "backup": backup.name, "rows": rows}
    text = json.dumps(facts, ensure_ascii=False, default=bytes.hex)
    (out / "facts.json.gz").write_bytes(gzip.compress(text.encode(), mtime=0))
    shutil.copyfile(backup.path, out / "backup.db")
    for name in ("memloft.db", "key.bin"):
        shutil.copyfile(folder / "home" / name, out / name)


if __name__ == "__main__":
    write_with_the_release(Path(sys.argv[1])) if sys.argv[1:] else unpack_and_run()
