"""Course systems: who is in a download, and what to upload.

    download -> System.owners -> roster, same_student -> an Entry for each student
    export   -> System.gradebook -> a Gradebook, which finds each student's row and writes uploads

Each system has one module, and `registry` lists them.
"""
