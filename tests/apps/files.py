"""A file store: uploads, downloads, a menu that opens on hover, and an archive that loads as it is scrolled."""

from dataclasses import dataclass
from html import escape

from tests.apps.app import App
from tests.apps.server import Reply, Request

_ARCHIVE = """<h1>Archive</h1><ul id="years"></ul><p id="end">&nbsp;</p><script>
let page = 0;
new IntersectionObserver(async ([end]) => {
  if (end.isIntersecting) years.insertAdjacentHTML("beforeend", await (await fetch(`/years?page=${page++}`)).text());
}).observe(end);
</script>"""

_YEARS = (range(2024, 2012, -1), range(2012, 2000, -1))
"""The archive's pages. The first is a little taller than a window."""


@dataclass(kw_only=True)
class Files(App):
    title = "Files"
    head = """<style>
        .menu { position: relative; width: 120px } .menu:not(:hover) .items { display: none }
        .items { position: absolute; background: white; border: 1px solid #ccc; padding: 8px }
        #years li { height: 9vh }</style>"""

    def reset(self) -> None:
        super().reset()
        self.files = {"budget.csv": "item,cost\nrent,900\n", "minutes.txt": "Met at noon.\n", "rota.csv": "mon,Ann\n"}

    def route(self, request: Request) -> str | Reply:
        name = request.fields.get("name", "")
        match request.method, request.path:
            case "GET", "/":
                return self._list()
            case "GET", "/download":
                headers = {"Content-Type": "text/plain", "Content-Disposition": f'attachment; filename="{name}"'}
                return Reply(self.files[name], headers=headers)
            case "POST", "/upload":
                name, content = request.files["document"]
                self.files[name] = content.decode()
                return self.saved(("upload", name, content), f"Uploaded {name}.")
            case "POST", "/remove":
                del self.files[name]
                return self.saved(("remove", name), f"Removed {name}.")
            case "GET", "/folders/new":
                return """<h1>New folder</h1><form method="post"><label>Folder name <input name="name"></label>
                    <button>Create</button></form>"""
            case "POST", "/folders/new":
                return self.saved(("folder", name), f"Created {name}.")
            case "GET", "/archive":
                return _ARCHIVE
            case "GET", "/years":
                page = int(request.fields["page"])
                return Reply("".join(map(self._year, _YEARS[page] if page < len(_YEARS) else ())))
            case "POST", "/restore":
                return self.saved(("restore", name), f"Restored {name}.")
        return self.missing()

    def _list(self) -> str:
        rows = "".join(
            f"""<tr><td>{name}</td><td><a href="/download?name={name}">Download</a></td>
            <td><form method="post" action="/remove?name={name}" onsubmit="return confirm('Remove {name} for good?')">
            <button>Remove</button></form></td></tr>"""
            for name in map(escape, self.files)
        )
        return f"""<h1>Files</h1><div class="columns"><div class="menu"><span>Organise</span>
            <div class="items"><a href="/folders/new">New folder</a></div></div><a href="/archive">Archive</a></div>
            <table><tr><th>File</th><th></th><th></th></tr>{rows}</table>
            <form method="post" action="/upload" enctype="multipart/form-data">
            <label>Document <input type="file" name="document"></label> <button>Upload</button></form>"""

    def _year(self, year: int) -> str:
        return f"""<li><form method="post" action="/restore?name={year}"><span>{year}</span>
            <button>Restore</button></form></li>"""
