"""Working the station's pages with Playwright."""


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def dialog(page):
    return page.get_by_role("dialog")


def open_page(page, name):
    page.get_by_role("navigation", name="Pages").get_by_role("link", name=name).click()


def use_tool(page, name):
    page.locator("#tools").get_by_text(name, exact=True).click()


def on_screen(page, point):
    """Where a pixel of the sheet is, once the picture has been scrolled into view."""
    return page.evaluate(
        """([x, y]) => {
            const canvas = document.querySelector("#viewer svg");
            canvas.scrollIntoView({ block: "start" });
            const place = new DOMPoint(x, y).matrixTransform(canvas.getScreenCTM());
            return [place.x, place.y];
        }""",
        list(point),
    )


def click_at(page, point):
    page.mouse.click(*on_screen(page, point))


def draw(page, start, end):
    start, end = on_screen(page, start), on_screen(page, end)
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=2)
    page.mouse.up()
