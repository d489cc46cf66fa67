; The per-user installer. It is compiled beside the folder Brothcast, brothcast.ico and removal.nsh.

Target amd64-unicode
Name "Brothcast ${VERSION}"
OutFile "${SETUP}"
BrandingText " "
RequestExecutionLevel user
ManifestDPIAware true
AllowSkipFiles off

!define ENTRY "Software\Microsoft\Windows\CurrentVersion\Uninstall\Brothcast"
!define ENDING "Software\Classes\.brothcast"
!define KIND "Software\Classes\Brothcast.Project"
!define UNINSTALLER "$INSTDIR\uninstall-brothcast.exe"
!define SHORTCUT "$SMPROGRAMS\Brothcast.lnk"

InstallDir "$LOCALAPPDATA\Programs\Brothcast"
InstallDirRegKey HKCU "${ENTRY}" "InstallLocation"

VIProductVersion "${VERSION}.0"
VIAddVersionKey "ProductName" "Brothcast"
VIAddVersionKey "FileDescription" "Brothcast installer"
VIAddVersionKey "FileVersion" "${VERSION}"
VIAddVersionKey "LegalCopyright" ""

!include LogicLib.nsh
!include MUI2.nsh
!include WinVer.nsh

!define MUI_ICON "brothcast.ico"
!define MUI_UNICON "brothcast.ico"
!define MUI_DIRECTORYPAGE_TEXT_TOP "Brothcast is installed for you alone, and needs no administrator and \
    no network. An earlier version in this folder is replaced. Projects and settings are kept."
!define MUI_FINISHPAGE_RUN "$INSTDIR\Brothcast.exe"
!define MUI_UNCONFIRMPAGE_TEXT_TOP "Brothcast will be removed. Your projects, models, reports and settings \
    are kept, even those in this folder."
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

!macro Refuse status text
    MessageBox MB_ICONSTOP "${text}" /SD IDOK
    SetErrorLevel ${status}
    Quit
!macroend

; Windows lets nobody write to a library that a program has loaded.
!macro WaitUntilClosed
    ${While} ${FileExists} "$INSTDIR\runtime\python311.dll"
        ClearErrors
        FileOpen $0 "$INSTDIR\runtime\python311.dll" a
        ${IfNot} ${Errors}
            FileClose $0
            ${Break}
        ${EndIf}
        ${IfNot} ${Cmd} `MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION "Brothcast is running from $INSTDIR, \
            or you may not change that folder. Close its windows and commands, and retry." /SD IDCANCEL IDRETRY`
            SetErrorLevel 3
            Quit
        ${EndIf}
    ${EndWhile}
!macroend

!macro TellExplorer
    System::Call 'shell32::SHChangeNotify(i 0x08000000, i 0, p 0, p 0)'
!macroend

Function .onInit
    ${IfNot} ${AtLeastBuild} 17763
        !insertmacro Refuse 5 "Brothcast needs Windows 10, version 1809, or later."
    ${EndIf}
FunctionEnd

Section
    !insertmacro WaitUntilClosed

    ; Only the earlier version knows its own files.
    ${If} ${FileExists} "${UNINSTALLER}"
        DetailPrint "Removing the earlier version"
        ClearErrors
        ExecWait '"${UNINSTALLER}" /S _?=$INSTDIR' $0
        ${If} ${Errors}
        ${OrIf} $0 <> 0
            !insertmacro Refuse 4 "The earlier version could not be removed. Move your own files out of \
                $INSTDIR, delete that folder, and install again."
        ${EndIf}
    ${EndIf}

    ; First, so that an installation that is cut short can be removed too.
    CreateDirectory "$INSTDIR"
    ClearErrors
    WriteUninstaller "${UNINSTALLER}"
    ${If} ${Errors}
        !insertmacro Refuse 4 "$INSTDIR cannot be written. Choose a folder of your own."
    ${EndIf}
    SetOutPath "$INSTDIR"
    File /r "Brothcast/*"

    SetOutPath "$PROFILE" ; the shortcut's working folder
    CreateShortcut "${SHORTCUT}" "$INSTDIR\Brothcast.exe"
    WriteRegStr HKCU "${ENDING}" "" "Brothcast.Project"
    WriteRegStr HKCU "${KIND}" "" "Brothcast project"
    WriteRegStr HKCU "${KIND}\DefaultIcon" "" "$INSTDIR\Brothcast.exe,0"
    WriteRegStr HKCU "${KIND}\shell\open\command" "" '"$INSTDIR\Brothcast.exe" "%1"'
    !insertmacro TellExplorer

    WriteRegStr HKCU "${ENTRY}" "DisplayName" "Brothcast"
    WriteRegStr HKCU "${ENTRY}" "DisplayVersion" "${VERSION}"
    WriteRegStr HKCU "${ENTRY}" "DisplayIcon" "$INSTDIR\Brothcast.exe,0"
    WriteRegStr HKCU "${ENTRY}" "InstallLocation" "$INSTDIR"
    WriteRegStr HKCU "${ENTRY}" "UninstallString" '"${UNINSTALLER}"'
    WriteRegStr HKCU "${ENTRY}" "QuietUninstallString" '"${UNINSTALLER}" /S'
    WriteRegDWORD HKCU "${ENTRY}" "EstimatedSize" ${SIZE_KB}
    WriteRegDWORD HKCU "${ENTRY}" "NoModify" 1
    WriteRegDWORD HKCU "${ENTRY}" "NoRepair" 1
SectionEnd

Section Uninstall
    !insertmacro WaitUntilClosed
    !include removal.nsh
    Delete "${UNINSTALLER}"
    RMDir "$INSTDIR"

    ; A copy that was installed later, in another folder, keeps its entries.
    ReadRegStr $0 HKCU "${ENTRY}" "InstallLocation"
    ${If} $0 == $INSTDIR
        Delete "${SHORTCUT}"
        DeleteRegKey HKCU "${ENDING}"
        DeleteRegKey HKCU "${KIND}"
        DeleteRegKey HKCU "${ENTRY}"
        !insertmacro TellExplorer
    ${EndIf}
    SetErrorLevel 0
SectionEnd
