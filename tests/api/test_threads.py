import asyncio


async def pages(api, path, key, **query):
    found, cursor = [], ""
    while cursor is not None:
        page = (await api.get(path, params=query | {"cursor": cursor, "limit": 2})).json()
        found.append(page[key])
        cursor = page["next_cursor"]
    return found


async def test_threads_are_listed_by_user_the_latest_first(api):
    for session, user in [("a", "ann"), ("b", "ann"), ("c", "bob"), ("d", None), ("e", "ann")]:
        await api.chat(f"about {session}", session, user_id=user, group_id=f"team {session}")
        await asyncio.sleep(1)
    await api.chat("more", "a", user_id="ann", thread_name="Plans")
    found = await pages(api, "/api/v1/threads", "threads", user_id="ann")
    assert [[each["name"] for each in page] for page in found] == [
        ["Plans", "about e"],
        ["about b"],
    ]
    (grouped,) = await pages(api, "/api/v1/threads", "threads", group_id="team c")
    assert [each["user_id"] for each in grouped] == ["bob"]
    assert (await api.get("/api/v1/threads/d")).status_code == 404
    assert (await api.get("/api/v1/threads/a?user_id=bob")).status_code == 403
    assert "cursor" in (await api.get("/api/v1/threads?cursor=abc")).json()["detail"]["error"]


async def test_a_thread_holds_its_messages_and_their_attachments(api):
    await api.chat("one", "a/b", user_id="ann", files=[{"file_data": "aGk=", "name": "é.html"}])
    await api.chat("two", "a/b", user_id="ann")
    await api.chat("three", "other", user_id="ann")
    first, second = await pages(api, "/api/v1/threads/a%2Fb", "messages")
    assert [(each["role"], each["content"]) for each in first + second] == [
        *(("user", "one"), ("assistant", "You said: one")),
        *(("user", "two"), ("assistant", "You said: two")),
    ]
    file_id = first[0]["attachments"][0]["attachment_id"]
    download = await api.get(f"/api/v1/threads/a%2Fb/attachments/{file_id}")
    assert download.content == b"hi"
    assert download.headers["content-disposition"].startswith("attachment")
    assert (await api.get(f"/api/v1/threads/other/attachments/{file_id}")).status_code == 404
