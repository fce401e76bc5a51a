"""Course systems: who is in a download, and what to upload.

    download -> System.owners -> roster, same_student -> Entry, with an Identity
    export   -> System.book   -> a Book, which finds each Identity's rows and writes the upload

Each system has one module, and `registry` lists them.
"""
